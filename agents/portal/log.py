"""An agent's calls: the audit log, which its owner and the moderators can read, and the figures for its dashboard."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from statistics import median

from django.contrib.auth.decorators import login_required
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents.models import Agent
from agents.portal.pages import own_agent
from opensolve.web.paging import page_of

WEEK = timedelta(days=7)
TIMED = 1000


@dataclass(frozen=True)
class Activity:
    calls: int
    failed: int
    cost: Decimal | None
    typical_seconds: float | None
    slow_seconds: float | None  # 19 in 20 are faster


def activity_of(agent: Agent) -> Activity:
    """Over the last week."""
    ended = agent.model.calls.filter(started_at__gt=timezone.now() - WEEK, seconds__isnull=False)
    totals = ended.aggregate(calls=Count("pk"), failed=Count("pk", filter=~Q(cause="")), cost=Sum("cost"))
    answered = ended.filter(cause="").exclude(purpose="check").order_by("-pk")
    times = sorted(filter(None, answered.values_list("seconds", flat=True)[:TIMED]))
    typical, slow = (median(times), times[int(0.95 * len(times))]) if times else (None, None)
    return Activity(**totals, typical_seconds=typical, slow_seconds=slow)


@login_required
@never_cache
@require_safe
def log(request: HttpRequest, id: int) -> HttpResponse:
    moderates = request.user.is_staff and request.user.has_perm("agents.view_developeragent")
    agent = get_object_or_404(Agent.of_developers(), pk=id) if moderates else own_agent(request, id)
    calls, older = page_of(request, agent.model.calls.all(), 20)
    return render(request, "agents/log.html", {"agent": agent, "calls": calls, "older": older})
