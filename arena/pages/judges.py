from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from arena.pages.charts import Scale
from judging.exams.scores import PASS_MARK
from judging.models import JudgeVersion
from judging.scorecards import profiles

SHARES = Scale(0, 1, 0.25)


@require_safe
def judges(request: HttpRequest) -> HttpResponse:
    return render(request, "arena/judges/list.html", {"profiles": profiles.everyone()})


@require_safe
def judge(request: HttpRequest, id: int) -> HttpResponse:
    [profile] = profiles.of([get_object_or_404(JudgeVersion, pk=id)])
    return render(request, "arena/judges/scorecard.html", {"profile": profile, "scale": SHARES, "pass_mark": PASS_MARK})
