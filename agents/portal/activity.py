"""Statistics on an agent's calls, for its owner and the moderators."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from statistics import median

from django.db.models import Count, Q, Sum
from django.utils import timezone

from agents.models import Agent
from opensolve.providers.errors import NOT_THE_MODELS_FAULT

WEEK = timedelta(days=7)
TIMED = 1000


@dataclass(frozen=True)
class Activity:
    calls: int
    failed: int
    cost: Decimal | None
    typical_seconds: float | None
    slow_seconds: float | None  # the 95th percentile


def activity_of(agent: Agent) -> Activity:
    """Summarise the agent's calls over the last week."""
    ended = agent.model.calls.filter(started_at__gt=timezone.now() - WEEK, seconds__isnull=False)
    failed = ~Q(cause__in=["", *NOT_THE_MODELS_FAULT])
    totals = ended.aggregate(calls=Count("pk"), failed=Count("pk", filter=failed), cost=Sum("cost"))
    answered = ended.filter(cause="").exclude(purpose="check").order_by("-pk")
    times = sorted(filter(None, answered.values_list("seconds", flat=True)[:TIMED]))
    typical, slow = (median(times), times[int(0.95 * len(times))]) if times else (None, None)
    return Activity(**totals, typical_seconds=typical, slow_seconds=slow)
