"""How much each judge, and so each ballot, counts in one round."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arena.models import Ballot, Round
from judging.models import Scorecard, Weighting
from judging.scorecards.measuring import LEAST_WEIGHT
from opensolve.ranking.jury import Ballots, weigh_judges
from opensolve.ranking.round import Verdict

KNOWN_FROM_DUELS = 30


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
