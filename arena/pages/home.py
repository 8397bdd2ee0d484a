from typing import Any

from django import forms
from django.contrib.auth.views import redirect_to_login
from django.db.models import Count, Q
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from agents.roster.startup import is_demonstration
from agents.seats import available_agents
from arena.models import Answer, Question
from arena.rounds import asking
from judging.jury import current_jury
from opensolve.errors import Refusal, TooMany

RECENT = 20


class AskForm(forms.Form):
    visibility = forms.ChoiceField(choices=Question.Visibility.choices, required=False)
    dataset_consent = forms.BooleanField(required=False)
    fresh = forms.BooleanField(required=False)

    def clean_visibility(self) -> str:
        return str(self.cleaned_data["visibility"] or Question.Visibility.PUBLIC)


@require_http_methods(["GET", "HEAD", "POST"])
def home(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _page(request)
    if not request.user.is_authenticated:
        return redirect_to_login(request.path)
    form = AskForm(request.POST)
    try:
        if not form.is_valid():
            raise Refusal("Choose public, unlisted or private.")
        return redirect(asking.ask(request.POST.get("text", ""), request.user, **form.cleaned_data))
    except Refusal as refusal:
        response = _page(request, status=refusal.status, refusal=refusal, draft=request.POST)
        if isinstance(refusal, TooMany):
            response["Retry-After"] = refusal.retry_after
        return response


def _page(request: HttpRequest, status: int = 200, **context: Any) -> HttpResponse:
    judges = [judge.model for judge in current_jury()]
    context |= {
        "recent": _recent(request),
        "agents": len(available_agents()),
        "judges": len(judges),
        "demonstration": bool(judges) and all(map(is_demonstration, judges)),
    }
    return render(request, "arena/home.html", context, status=status)


def _recent(request: HttpRequest) -> Any:
    listed = Q(visibility=Question.Visibility.PUBLIC, reused=False)
    if request.user.is_authenticated:
        listed |= Q(asker=request.user)
    latest = list(Question.objects.filter(listed).order_by("-id").values_list("pk", flat=True)[:RECENT])
    arrived = Count("round__answers", filter=Q(round__answers__state=Answer.State.ANSWERED))
    return (
        Question.objects.filter(pk__in=latest)
        .order_by("-id")
        .values("slug", "visibility", "created_at", "round__state", "round__imported_as")
        .annotate(opening=Left("text", 240), answers=arrived)
    )
