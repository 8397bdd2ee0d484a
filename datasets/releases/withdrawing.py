"""Take out of every release what may no longer be in it. One that was published is taken down and issued again."""

from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from arena.models import Question
from datasets.exports import eligibility
from datasets.exports.exclusions import excluded_now
from datasets.models import Item, Release
from datasets.releases import jobs
from opensolve.accounts.models import User

ERASED: dict[str, Any] = {"record": {}, "flags": "", "model_finding": ""}
_ISSUING = (Release.State.BUILDING, Release.State.PUBLISHED)


def round_changed(round_id: int, **signal: Any) -> None:
    """Its follow-ups carry its text, so they are looked at too."""
    rounds, latest = {round_id}, [round_id]
    while latest := list(Question.objects.filter(parent__round__in=latest).values_list("round", flat=True)):
        rounds.update(latest)
    check_again(Item.objects.filter(round__in=rounds, state=Item.State.INCLUDED))


def check_again(items: QuerySet[Item]) -> None:
    held = iter(list(items.values_list("pk", "question_id")))
    while batch := dict(islice(held, 500)):
        allowed = {question.slug for question in eligibility.exportable(slugs=list(batch.values()))}
        if lost := [pk for pk, slug in batch.items() if slug not in allowed]:
            _withdraw(lost)


@transaction.atomic
def exclusions_changed() -> None:
    excluded = excluded_now()
    for release in _lock_all():
        agents, judges = release.versions.get("agents", []), release.versions.get("judges", [])
        holds_some = excluded.agents.intersection(agents) or excluded.judges.intersection(judges)
        if release.state == Release.State.BUILDING or (release.state == Release.State.PUBLISHED and holds_some):
            jobs.request_build(release)


def forget_developer(user: User, **signal: Any) -> None:
    """Their agents bore their name, in the tables and on the leaderboard."""
    if not user.agents.filter(listed=True).exists():
        return
    for release in _lock_all():
        if release.state in _ISSUING:
            release.keeps_leaderboard = False
            jobs.request_build(release)


@transaction.atomic
def _withdraw(ids: list[int]) -> None:
    for release in _lock_all():
        state = Item.State.WITHDRAWN if release.revision else Item.State.DROPPED
        if release.included.filter(pk__in=ids).update(state=state, **ERASED) and release.state in _ISSUING:
            jobs.request_build(release)


def _lock_all() -> list[Release]:
    """There are few, and taking them all in one order means that two withdrawals cannot wait for each other."""
    return list(Release.objects.select_for_update(no_key=True).order_by("pk"))
