"""Measure the judges again, then refit every leaderboard into a new snapshot. Pages only ever read the latest."""

import threading
import time
from datetime import timedelta

import numpy as np
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from arena.leaderboards.boards import community_boards, jury_boards, scopes
from arena.leaderboards.evidence import read_evidence, read_votes
from arena.leaderboards.observing import observe
from arena.models import Snapshot, Standing
from arena.voting.suspects import surface_unusual_voters
from judging.scorecards.measuring import measure_judges
from opensolve.jobs.models import Job
from opensolve.jobs.queue import Lane, enqueue
from opensolve.ranking.leaderboard import METHOD

TASK = "arena.refit"
PAUSE_PER_SECOND = 10  # so that refitting a large arena takes at most a tenth of a core
KEPT = 3  # a page may still be reading the one before


def request_refit() -> None:
    """Call this in the transaction that changes the evidence. Requests that come close together share one refit."""
    last = Snapshot.objects.order_by("pk").last()
    pause = max(settings.REFIT_SECONDS, PAUSE_PER_SECOND * last.seconds if last else 0)
    enqueue(TASK, [0], lane=Lane("refit", 1), run_after=timezone.now() + timedelta(seconds=pause))


def refit_is_due() -> bool:
    return Job.objects.filter(task=TASK).exists()


def run_refit(target: int, stop: threading.Event) -> None:
    # Every request that can be seen now was committed with its change, which the refit is about to read.
    Job.objects.filter(task=TASK, state=Job.State.WAITING).delete()
    refit()


def refit() -> None:
    started = time.monotonic()
    evidence = read_evidence()
    weighting = measure_judges(observe(evidence))
    judges, judge = np.unique(evidence.ballots["judge"], return_inverse=True)
    weight = evidence.ballots["weight"] * np.array([weighting.of(pk) for pk in judges])[judge]
    votes = read_votes(evidence)
    surface_unusual_voters(evidence, votes)
    boards = [
        fitted
        for scope in scopes(evidence)
        for fitted in (*jury_boards(evidence, weight, scope), *community_boards(evidence, votes, scope))
    ]
    with transaction.atomic():
        snapshot = Snapshot.objects.create(
            method=METHOD,
            weighting=weighting,
            unverified=not evidence.verified.all(),
            seconds=time.monotonic() - started,
        )
        for board, standings in boards:
            board.snapshot = snapshot
            board.save()
            Standing.objects.bulk_create(standings, batch_size=500)
        Snapshot.objects.filter(
            pk__in=list(Snapshot.objects.order_by("-pk").values_list("pk", flat=True)[KEPT:])
        ).delete()
