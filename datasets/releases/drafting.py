"""Freeze the rounds of a new release, and choose those that a moderator must read."""

import random
import threading

from django.db import transaction

from arena.models import Concern, ListedWord
from arena.moderation import sight
from datasets.exports.forms import SelectionForm
from datasets.exports.records import Record, texts_of
from datasets.models import Item, Release
from datasets.releases import checking, withdrawing
from opensolve.jobs.running import Interrupted

SAMPLE = 50


def draft(release_id: int, stop: threading.Event) -> None:
    drafting = Release.objects.filter(pk=release_id, state=Release.State.DRAFTING)
    if not (release := drafting.first()):
        return
    words = ListedWord.all_of_them()
    for batch in SelectionForm.checked(release.choices).selection.batches():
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
    withdrawing.check_again(release.included)  # for what was withdrawn between being read and being stored
    with transaction.atomic():
        if release := drafting.select_for_update(no_key=True).first():
            ids = list(release.included.values_list("pk", flat=True))
            Item.objects.filter(pk__in=random.sample(ids, min(SAMPLE, len(ids)))).update(sampled=True)
            checking.begin(release, release.included)


def _flags(record: Record, words: tuple[str, ...], *, reported: bool) -> list[str]:
    """The word list may have grown since the round was screened."""
    flags = {
        "Personal data or a secret was replaced. Look for more, such as names and street addresses.": record["masked"],
        "It has been in the moderation queue.": reported,
        "An answer imitates the judges' prompt or a verdict.": any(answer["flagged"] for answer in record["answers"]),
    }
    findings = {sight.pattern_finding(text, words) for text in set(texts_of(record))}
    return [flag for flag, applies in flags.items() if applies] + sorted(findings - {""})
