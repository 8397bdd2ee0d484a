"""Count a round's ballots: weigh the judges, fit the ranking, and rank again when ballots are voided."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from arena.leaderboards.refit import request_refit
from arena.models import Answer, Ballot, Outcome, Place, Ranking, Round
from judging.models import Scorecard, Weighting
from judging.scorecards.measure import LEAST_WEIGHT
from judging.verdicts import Choice
from opensolve.jobs.queue import Lane, enqueue
from opensolve.ranking import round as maths
from opensolve.ranking.jury import Ballots, weigh_judges
from opensolve.ranking.round import Verdict

KNOWN_FROM_DUELS = 30

WINNER_FROM_P_BEST = 0.75


def rank(round: Round) -> list[Ballot]:
    """Point the round at a new ranking, and give the ballots in it. The caller holds the round's lock, and saves it."""
    prior = dict(round.answers.filter(state=Answer.State.ANSWERED, screened_out=False).values_list("pk", "prior"))
    ballots = [ballot for ballot in round.ballots.defer(*Ballot.DETAILS) if ballot.counts and not ballot.screens]
    weights = weigh(round, ballots)
    rankable = round.state == Round.State.DONE and ballots
    places = maths.rank_answers(list(prior), weights.verdicts(ballots), prior) if rankable else []
    round.ranking = Ranking.objects.create(
        round=round,
        method=maths.METHOD,
        outcome=_outcome(places, ballots),
        weighting=weights.weighting,
        judges={str(pk): {"weight": weight, "flags": weights.flags[pk]} for pk, weight in weights.judges.items()},
        ballots={str(ballot.pk): weights.of(ballot) for ballot in ballots},
    )
    Place.objects.bulk_create(
        Place(ranking=round.ranking, answer_id=figures.pop("answer"), **figures) for figures in map(asdict, places)
    )
    if round.ranking.outcome == Outcome.WINNER:
        round.predictions.update(right=Q(answer=places[0].answer), chance=1 / round.answers.count())
    else:
        round.predictions.update(right=None)
    return ballots


def _outcome(places: list[maths.Place], ballots: list[Ballot]) -> Outcome:
    if not places:
        return Outcome.UNRANKED
    leader = places[0]
    choices = [ballot.choice for ballot in ballots if leader.answer in (ballot.first_id, ballot.second_id)]
    if 2 * choices.count(Choice.BOTH_BAD) > len(choices):
        return Outcome.ALL_WEAK
    return Outcome.WINNER if leader.p_best >= WINNER_FROM_P_BEST else Outcome.TOO_CLOSE


@dataclass(frozen=True)
class Weights:
    weighting: Weighting | None
    judges: dict[int, float]
    flags: dict[int, list[str]]

    def of(self, ballot: Ballot) -> float:
        return ballot.weight * self.judges[ballot.judge_id]

    def verdicts(self, ballots: Sequence[Ballot]) -> list[Verdict]:
        return [
            Verdict(ballot.judge_id, ballot.first_id, ballot.second_id, ballot.score, self.of(ballot))
            for ballot in ballots
            if ballot.counts and ballot.score is not None
        ]


def weigh(round: Round, ballots: Sequence[Ballot]) -> Weights:
    """The latest weights of these ballots' judges. One that is hardly known can also be caught out within the round."""
    counted = [ballot for ballot in ballots if ballot.counts]
    judges = sorted({ballot.judge_id for ballot in counted})
    weighting, cards = Weighting.latest(), Scorecard.objects.in_bulk(judges, field_name="judge_id")
    weights = {judge: weighting.of(judge) if weighting else 1.0 for judge in judges}
    flags = {judge: list(cards[judge].flags) if judge in cards else [] for judge in judges}
    newcomers = [judge for judge in judges if judge not in cards or cards[judge].duels < KNOWN_FROM_DUELS]
    if newcomers and len(judges) > 1:
        habits = _habits(round, counted)
        # When they all follow one rule, it is likelier to be the answers that do.
        for judge in newcomers if not all(habits.values()) else ():
            if habits[judge]:
                weights[judge], flags[judge] = LEAST_WEIGHT, habits[judge]
    return Weights(weighting, weights, flags)


def _habits(round: Round, ballots: list[Ballot]) -> dict[int, list[str]]:
    length = dict(round.answers.values_list("pk", "characters"))
    columns = np.array(
        [(b.judge_id, b.first_id, b.second_id, length[b.first_id], length[b.second_id]) for b in ballots]
    )
    judge, first, second, first_length, second_length = columns.T
    score = np.array([ballot.score for ballot in ballots], dtype=float)
    measured = weigh_judges(Ballots(judge, first, second, score, None, first_length, second_length))
    return {pk: list(map(str, weight.flags)) for pk, weight in measured.items()}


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
def rerank(round_id: int) -> None:
    round = Round.lock(round_id)
    if round.state == Round.State.DONE:  # a live one is ranked when it ends
        rank(round)
        round.save()
