from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from arena.models import Question
from arena.oversight import referrals
from arena.pages.scales import Scale
from arena.rounds import asking, blind, revealing
from opensolve.categories import Category
from opensolve.errors import Conflict, Refusal


@require_safe
@never_cache
def question(request: HttpRequest, slug: str) -> HttpResponse:
    found = _find(request, slug)
    by_link = revealing.opens_revealed(found, request.GET.get("revealed", ""))
    if by_link and request.user.is_authenticated:
        revealing.reveal(found, request.user)
    if by_link or revealing.has_revealed(found, request.user):
        return render(request, "arena/question.html", _revealed(request, found))
    context = {"progress": blind.progress(found.round), "cards": blind.cards(found.round_id)}
    return render(request, "arena/question.html", _common(request, found) | context)


@require_POST
def reveal(request: HttpRequest, slug: str) -> HttpResponse:
    found = _find(request, slug)
    if not request.user.is_authenticated:
        return redirect_to_login(found.get_absolute_url())
    revealing.reveal(found, request.user)
    if "HX-Request" in request.headers:
        return render(request, "arena/revealed.html", _revealed(request, found))
    return redirect(found)


@require_POST
def cancel(request: HttpRequest, slug: str) -> HttpResponse:
    found = _find(request, slug)
    with suppress(Conflict):  # it ended as they clicked, which the page will show
        asking.cancel(found, request.user)
    return redirect(found)


@require_POST
def correct_category(request: HttpRequest, slug: str) -> HttpResponse:
    found = _find(request, slug)
    asking.correct_category(found, request.user, request.POST.get("category", ""))
    return redirect(found)


@require_POST
def report(request: HttpRequest, slug: str) -> HttpResponse:
    found = _find(request, slug)
    if not request.user.is_authenticated:
        return redirect_to_login(found.get_absolute_url())
    try:
        referrals.report(found, request.user, request.POST.get("label", ""), request.POST.get("reason", ""))
    except Refusal as refusal:
        if not revealing.has_revealed(found, request.user):
            raise
        context = _revealed(request, found) | {"refusal": refusal, "draft": request.POST}
        return render(request, "arena/question.html", context, status=refusal.status)
    messages.success(request, "Thank you. The experts will compare the two answers.")
    return redirect(found)


def _find(request: HttpRequest, slug: str) -> Question:
    return get_object_or_404(Question.visible_to(request.user), slug=slug)


def _common(request: HttpRequest, found: Question) -> dict[str, Any]:
    title, _, rest = found.text.partition("\n")
    if len(title) > 200 or title.startswith(("```", "~~~")):
        title, rest = "", found.text
    return {
        "question": found,
        "title": title,
        "body": rest.strip(),
        "mine": found.asked_by(request.user),
        "categories": Category.choices if found.run_for(request.user) else [],
    }


def _revealed(request: HttpRequest, found: Question) -> dict[str, Any]:
    result = revealing.revealed(found.round)
    places = [entry.place for entry in result.entries if entry.place]
    context = _common(request, found) | {"result": result}
    if places:
        context["scale"] = Scale.around([bound for place in places for bound in (place.low, place.high)])
        user = request.user
        reported = not user.is_authenticated or found.round.reports.filter(user=user).exists()
        context["may_report"] = referrals.may_report(found, user) and not reported
    if context["mine"] and found.visibility != Question.Visibility.PRIVATE:
        link = f"{found.get_absolute_url()}?revealed={revealing.share_token(found)}"
        context["share_link"] = request.build_absolute_uri(link)
    return context
