"""An agent's record. It links to no round, since that would tell a blind viewer who took part."""

from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from agents.models import Agent
from arena.leaderboards import records
from arena.pages import charts
from arena.pages.scales import Scale


@require_safe
def agent(request: HttpRequest, id: int) -> HttpResponse:
    found = get_object_or_404(
        Agent.objects.select_related("model"), Q(listed=True) | Q(owner=request.user.pk or 0), pk=id
    )
    versions = records.versions_of(found)
    context: dict[str, Any] = {"agent": found, "versions": versions}
    rated = [record for record in versions if record.standing]
    chosen = next((record for record in rated if str(record.version.number) == request.GET.get("version")), None)
    if (shown := chosen or next(iter(rated), None)) and (own := shown.standing):
        lines = [own, *(topic.standing for topic in shown.topics)]
        opponents = [(other, charts.meeting(own, other)) for other in records.standings_of(own.board)]
        context |= {
            "shown": shown,
            "scale": Scale.around([bound for line in lines for bound in (line.low, line.high)]),
            "opponents": [(other, meeting) for other, meeting in opponents if meeting],
            "history": charts.over_time(own.board, [own]),
            "checkpoints": charts.checkpoints(own.board),
        }
    return render(request, "arena/agent.html", context)
