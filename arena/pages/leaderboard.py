"""Leaderboards and agents' records. They link to no round, since that would tell a blind viewer who took part."""

from itertools import groupby
from typing import Any

from django.conf import settings
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.http import require_safe

from agents.models import Agent
from arena.leaderboards import records
from arena.leaderboards.refit import refit_is_due
from arena.models import Arena, Board
from arena.pages import charts
from arena.pages.charts import Scale
from arena.rounds.participants import jury_of
from judging.models import Exam
from judging.scorecards import profiles
from opensolve.categories import Category
from opensolve.ranking.leaderboard import PROVISIONAL_BELOW_QUESTIONS
from opensolve.security.signatures import public_key
from opensolve.text.untrusted import storable

EFFECTS = {
    "length": gettext_lazy("Being longer"),
    "headers": gettext_lazy("More headers"),
    "list_items": gettext_lazy("More list items"),
    "bold": gettext_lazy("More bold"),
    "position": gettext_lazy("Being shown first"),
    "own_lab": gettext_lazy("Being from the judge’s lab"),
}


@require_safe
def leaderboard(request: HttpRequest) -> HttpResponse:
    category, controlled = request.GET.get("category", ""), request.GET.get("controlled") == "true"
    if category and category not in Category.values:
        raise Http404
    community, slug = request.GET.get("community") == "true", storable(request.GET.get("arena", ""))
    arena = get_object_or_404(Arena, slug=slug) if slug else None
    verified = request.GET.get("verified") == "true"
    everything = list(Board.newest(verified=verified).filter(controlled=controlled))
    here = {b.community: b for b in everything if (b.arena, b.category) == (arena, "" if arena else category)}
    context: dict[str, Any] = {
        "category": category,
        "controlled": controlled,
        "tabs": [board for board in everything if board.community == community and not board.arena],
        "arena": arena,
        "arenas": Arena.objects.all(),
        "community": community,
        "verified": verified,
        "has_unverified": verified or any(board.snapshot.unverified for board in everything[:1]),
        "agreement": here[True].agreement if True in here else None,
        "failed_judges": [
            p.judge for p in profiles.of([] if community else jury_of(arena)) if p.exam_result == Exam.State.FAILED
        ],
        "due": refit_is_due(),
        "public_key": public_key(settings.SIGNING_KEY),
        "enough": PROVISIONAL_BELOW_QUESTIONS,
    }
    if board := here.get(community):
        context |= _figures(board, request.GET.get("group", ""))
        if other := here.get(not community):
            context["other_ranks"] = dict(other.standings.values_list("version", "rank"))
    return render(request, "arena/leaderboard/page.html", context)


def _figures(board: Board, group: str) -> dict[str, Any]:
    standings = records.standings_of(board)
    groups = [list(members) for _, members in groupby(standings, lambda standing: standing.group)]
    # Scores in different groups cannot share a chart.
    main = next((members for members in groups if str(members[0].group) == group), groups[0])
    return {
        "board": board,
        "groups": groups,
        "charted": main,
        "scale": Scale.around([bound for standing in standings for bound in (standing.low, standing.high)]),
        "timed": any(standing.seconds is not None for standing in standings),
        "effects": [(label, board.effects[name]) for name, label in EFFECTS.items() if name in board.effects],
        "matrix": charts.head_to_head(main),
        "history": charts.over_time(board, main),
        "checkpoints": charts.checkpoints(board),
        "by_cost": charts.score_against(main, "cost", lambda dollars: f"${dollars:.10f}".rstrip("0").rstrip(".")),
        "by_time": charts.score_against(
            main, "seconds", lambda seconds: gettext("%(seconds)s s") % {"seconds": f"{seconds:g}"}
        ),
    }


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
