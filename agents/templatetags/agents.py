import json
from typing import Any

from django import template

from agents import notices
from agents.calls.advice import advice
from agents.developers.registration import reason_for_state
from agents.models import AgentEvent

register = template.Library()
register.filter("advice", advice)
register.filter("why", notices.why)
register.filter("reason_for_state", reason_for_state)


@register.filter
def indented(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


@register.simple_tag
def agent_news(user: Any) -> int:
    return AgentEvent.objects.filter(agent__owner=user, unseen=True).count()
