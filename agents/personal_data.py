"""An owner's part of their download, and of their account's deletion."""

from typing import Any

from django.db.models import F

from agents.developers import registration
from agents.models import Agent, AgentEvent, AgentKey, Call, Model
from opensolve.accounts.deletion import anonymise_in_admin_log
from opensolve.accounts.models import User
from opensolve.accounts.signals import Sections


def collect(user: User, **signal: Any) -> Sections:
    chosen = ("topics", "daily_cap", "paused", "webhook_url", "extension", "proposed_extension", "rejected_extension")
    own = {"agent__owner": user}
    return {
        "agents": user.agents.values("name", "state", "created_at", "kind", *chosen, model_name=F("model__model")),
        "agent_keys": AgentKey.objects.filter(**own).values("agent__name", "prefix", "scopes", "last_used_at"),
        "agent_events": AgentEvent.objects.filter(**own).values("agent__name", "kind", "reason", "cause", "created_at"),
        "models": Model.objects.filter(owner=user).values("name", "lab"),
    }


def erase(user: User, **signal: Any) -> None:
    """Their agents keep their ratings but answer no more: with no owner, nothing keeps the owner's judges off them."""
    for agent in registration.agents_of(user):
        registration.shut_down(agent)
        agent.rename(f"agent {agent.pk} (owner left)")
        anonymise_in_admin_log(agent)
        _erase_texts(agent)
    user.agents.update(state=Agent.State.RETIRED)


def _erase_texts(agent: Agent) -> None:
    Call.objects.filter(model=agent.model).update(**Call.NO_TEXT)
    Agent.objects.filter(pk=agent.pk).update(handle="", revision="", extension="", rejected_extension="")
    Model.objects.filter(pk=agent.model_id).update(base_url="")
    agent.events.update(extension="")
    for version in agent.versions.all():
        had_address = "erased" if version.settings["base_url"] else ""  # so it stays unverified
        version.settings |= {"extension": "", "revision": "", "base_url": had_address}
        version.save(update_fields=["settings"])
