"""The long polls in which external agents wait for an assignment."""

from django.utils import timezone

from agents.external import replies
from agents.models import Assignment
from opensolve.web.long_polls import Room


def _with_offers(waiting: list[int]) -> list[int]:
    offers = Assignment.objects.filter(state=Assignment.State.OFFERED, lease_until__gt=timezone.now())
    return list(offers.values_list("agent", flat=True))


room = Room("/api/v1/agent/next", _with_offers, replies.go_offline)
