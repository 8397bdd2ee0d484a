"""The pairs that an exam asks: the built-in ones, and those that the operator has added."""

import hashlib
import json
import tomllib
from collections.abc import Sequence
from pathlib import Path

from django.db import transaction

from judging.models import ExamPair
from opensolve.errors import Refusal
from opensolve.ranking.vote_file import parse_winner
from opensolve.ranking.votes import SCORES, VoteError
from opensolve.text.records import Record, read_records
from opensolve.text.untrusted import storable

MAX_ADDED = 5000
MAX_PAIR_CHARACTERS = 100_000


def built_in_pairs() -> list[ExamPair]:
    files = sorted(Path(__file__).with_name("pairs").glob("*.toml"))
    entries = [entry for file in files for entry in tomllib.loads(file.read_text(encoding="utf-8"))["pairs"]]
    return [_pair(ExamPair.BUILT_IN, e["question"], e["right"], e["wrong"], e["traits"]) for e in entries]


def active_pairs() -> list[ExamPair]:
    """Built-in pairs are stored as well, so that an old exam keeps its pairs when a new version changes them."""
    built_in = built_in_pairs()
    ExamPair.objects.bulk_create(built_in, ignore_conflicts=True)
    outdated = ExamPair.objects.filter(source=ExamPair.BUILT_IN).exclude(
        fingerprint__in=[p.fingerprint for p in built_in]
    )
    return list(ExamPair.objects.filter(active=True).exclude(pk__in=outdated).order_by("pk"))


@transaction.atomic
def add_pairs(path: Path) -> tuple[int, int]:
    """Add all of a file's pairs, or none. Return how many were new, and how many were duplicates or ties."""
    added = ExamPair.objects.exclude(source=ExamPair.BUILT_IN)
    before, read = added.count(), 0
    for read, record in enumerate(read_records(path), 1):
        if read > MAX_ADDED:
            raise Refusal(f"{path} has more than {MAX_ADDED:,} pairs.")
        if pair := _from_record(record, storable(path.name)[:100]):
            ExamPair.objects.bulk_create([pair], ignore_conflicts=True)
    if not read:
        raise Refusal(f"{path} holds no pairs.")
    if added.filter(active=True).count() > MAX_ADDED:
        raise Refusal(f"An exam may have at most {MAX_ADDED:,} added pairs. Switch some off in the admin first.")
    new = added.count() - before
    return new, read - new


def _from_record(record: Record, source: str) -> ExamPair | None:
    question, a, b = (record.text(name) for name in ("question", "answer_a", "answer_b"))
    if len(question) + len(a) + len(b) > MAX_PAIR_CHARACTERS:
        raise record.fault(f"the pair has more than {MAX_PAIR_CHARACTERS:,} characters.")
    try:
        share = SCORES[parse_winner(record.word("winner"))]
    except VoteError as error:
        raise record.fault(str(error)) from None
    return None if share == 0.5 else _pair(source, question, *((a, b) if share else (b, a)))


def _pair(source: str, question: str, right: str, wrong: str, traits: Sequence[str] = ()) -> ExamPair:
    question, right, wrong = texts = [text.replace("\r\n", "\n").strip() for text in (question, right, wrong)]
    fingerprint = hashlib.sha256(json.dumps(texts).encode()).hexdigest()
    return ExamPair(
        fingerprint=fingerprint, source=source, traits=list(traits), question=question, right=right, wrong=wrong
    )
