"""Freeze the rounds of a new release, and choose those that a moderator must read."""

import random
import threading

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from arena import visibility
from arena.models import Concern, ListedWord, Question
from datasets.exports.forms import SelectionForm
from datasets.exports.records import Record, texts_of
from datasets.exports.selection import Selection
from datasets.models import Item, PrivacyCheck, Release
from datasets.privacy import checks
from datasets.releases import jobs, moderation, withdrawals
from opensolve.jobs.tasks import Interrupted

SAMPLE = 50


def begin(release: Release) -> None:
    checks.request(questions_of(release))
    jobs.request_draft(release)


def questions_of(release: Release) -> QuerySet[Question]:
    return _selection(release).questions()


def draft(release_id: int, stop: threading.Event) -> None:
    drafting = Release.objects.filter(pk=release_id, state=Release.State.DRAFTING)
    if not (release := drafting.first()):
        return
    if checks.unfinished(questions_of(release), release.created_at):
        jobs.request_draft(release, later=True)
        return
    words, began = ListedWord.all_of_them(), timezone.now()
    for batch in _selection(release).batches():
        if stop.is_set():
            raise Interrupted
        reported = set(Concern.objects.filter(round__in=list(batch)).values_list("round", flat=True))
        items = [
            Item(
                release=release,
                round_id=round_id,
                question_id=record["about"]["question_id"],
                record=record,
                flags="\n".join(_flags(record, words, reported=round_id in reported)),
            )
            for round_id, record in batch.items()
        ]
        with transaction.atomic():
            if not drafting.select_for_update(no_key=True).first():
                return  # it has been discarded
            Item.objects.bulk_create(items, ignore_conflicts=True)
    # For what was withdrawn, or found to be personal, between being read and being stored.
    withdrawals.check_again(release.included)
    approved_since = PrivacyCheck.objects.filter(approved_at__gte=began).values("round")
    withdrawals.mask_again(release.included.filter(round__in=approved_since))
    with transaction.atomic():
        if release := drafting.select_for_update(no_key=True).first():
            ids = list(release.included.values_list("pk", flat=True))
            Item.objects.filter(pk__in=random.sample(ids, min(SAMPLE, len(ids)))).update(sampled=True)
            moderation.begin(release, release.included)


def _selection(release: Release) -> Selection:
    return SelectionForm.checked(release.choices).selection


def _flags(record: Record, words: tuple[str, ...], *, reported: bool) -> list[str]:
    """The word list may have grown since the round was screened."""
    flags = {
        "Personal data or a secret was replaced. Look for more, such as names and street addresses.": record["masked"],
        "It has been in the moderation queue.": reported,
        "An answer imitates the judges' prompt or a verdict.": any(answer["flagged"] for answer in record["answers"]),
    }
    findings = {visibility.pattern_finding(text, words) for text in set(texts_of(record))}
    return [flag for flag, applies in flags.items() if applies] + sorted(findings - {""})
