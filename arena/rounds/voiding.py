"""Take ballots out of the count, or put them back. Either way they stay on record."""

import threading

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from arena.leaderboards.refit import request_refit
from arena.models import Ballot, Round
from arena.rounds import results
from opensolve.jobs.queue import Lane, enqueue


@transaction.atomic
def set_voided(ballots: QuerySet[Ballot], voided: bool) -> int:
    """Return how many changed. Their rounds are ranked again, and the leaderboards refitted, in the background."""
    changing = ballots.filter(voided_at__isnull=voided).exclude(state=Ballot.State.FAILED).order_by()
    rounds = list(changing.values_list("round", flat=True).distinct())
    changed = changing.update(voided_at=timezone.now() if voided else None)
    if changed:
        request_rerank(rounds)
    return changed


def request_rerank(rounds: list[int]) -> None:
    enqueue("arena.rerank", rounds, lane=Lane("rerank", 1))
    request_refit()


@transaction.atomic
def rerank(round_id: int, stop: threading.Event) -> None:
    round = Round.lock(round_id)
    if round.state == Round.State.DONE:  # a live one is ranked when it ends
        results.rank(round)
        round.save()
