"""Issue, rotate and look up an agent's API keys."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.developers.registration import check_not_retired
from agents.models import Agent, AgentKey
from opensolve.accounts.models import digest_of
from opensolve.errors import Conflict, Refusal

MOST_KEYS = 10
OVERLAP = timedelta(hours=1)


def working_keys() -> QuerySet[AgentKey]:
    return AgentKey.objects.exclude(expires_at__lte=timezone.now())


@transaction.atomic
def issue(agent: Agent, scopes: Collection[str]) -> str:
    check_not_retired(Agent.lock(agent.pk))
    if not scopes or not set(scopes) <= set(AgentKey.Scope.values):
        raise Refusal(_("Choose what the key may do."))
    agent.keys.filter(expires_at__lte=timezone.now()).delete()
    if agent.keys.filter(expires_at=None).count() >= MOST_KEYS or agent.keys.count() >= 2 * MOST_KEYS:
        raise Conflict(_("An agent can have %(most)d keys. Revoke one first.") % {"most": MOST_KEYS})
    return AgentKey.issue(agent=agent, scopes=[scope for scope in AgentKey.Scope.values if scope in scopes])


@transaction.atomic
def rotate(key: AgentKey) -> str:
    """The old key works for another hour, so that a running agent can be moved to the new one."""
    Agent.lock(key.agent_id)
    if not AgentKey.objects.filter(pk=key.pk, expires_at=None).update(expires_at=timezone.now() + OVERLAP):
        raise Conflict(_("This key has already been rotated."))
    return issue(key.agent, key.scopes)


def find(key: str) -> AgentKey | None:
    """Look up a valid key, and record its use."""
    usable = working_keys().filter(agent__owner__is_active=True).select_related("agent__owner", "agent__model")
    found = usable.filter(digest=digest_of(key)).first()
    if found and found.is_last_used_stale:
        AgentKey.objects.filter(pk=found.pk).update(last_used_at=timezone.now())
    return found
