"""A judge's habits and costs from its ballots, and their drift, as when a provider swaps the model behind a name."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from judging.scorecards.rates import Figure, mean, rate
from opensolve.ranking.track_record import group_rows

Figures = dict[str, Figure]

WINDOW_ROUNDS = 30
EARLIER_ROUNDS = 300
WATCHED = ("consistency", "first_position", "longer", "failures")
# Drift is tested after every round, so the threshold is well above the usual two standard errors.
STANDARD_ERRORS = 3.5
LEAST_CHANGE = 0.15


@dataclass(frozen=True, eq=False)
class Observed:
    """One entry for each ballot that ended and was not voided."""

    judge: NDArray[np.integer]
    round: NDArray[np.integer]  # from 0, in order of time
    first: NDArray[np.integer]  # answers' ids, none negative
    second: NDArray[np.integer]
    score: NDArray[np.floating]  # the share won by `first`; NaN where the judge failed
    aimed: NDArray[np.bool_]  # scheduled because of earlier verdicts, and so a harder pair than most
    truth: NDArray[np.floating]  # the share that experts gave `first`; NaN if they have not decided
    audited: NDArray[np.bool_]  # the experts' pair was drawn at random
    first_length: NDArray[np.integer]
    second_length: NDArray[np.integer]
    # List items and code blocks: 1 where `first` has more, -1 where `second` has, and otherwise 0.
    lists: NDArray[np.int8]
    code: NDArray[np.int8]
    # Equal numbers are the same lab.
    judge_lab: NDArray[np.integer]
    first_lab: NDArray[np.integer]
    second_lab: NDArray[np.integer]
    cost: NDArray[np.floating]
    seconds: NDArray[np.floating]

    def where(self, chosen: NDArray[np.bool_]) -> Self:
        return type(self)(**{field.name: getattr(self, field.name)[chosen] for field in fields(self)})

    @property
    def longer(self) -> NDArray[Any]:
        return np.asarray(np.sign(self.first_length - self.second_length))

    def from_lab(self, lab: int | NDArray[np.integer]) -> NDArray[np.int8]:
        return np.asarray((self.first_lab == lab).astype(np.int8) - (self.second_lab == lab))


def describe(ballots: Observed) -> Figures:
    """Compute the figures for one judge's ballots. A figure with no evidence is left out."""
    spend = {"cost": mean(ballots.cost, ballots.round), "seconds": mean(ballots.seconds, ballots.round)}
    failures = {"failures": rate(np.isnan(ballots.score), ballots.round)}
    return _known(spend | failures) | _choices(ballots, ballots.score)


def describe_baseline(ballots: Observed) -> Figures:
    """The figures of a judge that always picks the longer answer, on the same pairs."""
    return _choices(ballots, np.where(np.isnan(ballots.score), np.nan, (1 + ballots.longer) / 2))


def describe_outsiders(everyone: Observed, lab: int) -> Figures:
    """How often other labs' judges pick this lab's answers: the baseline for its own judge's self-preference."""
    theirs = everyone.where((everyone.judge_lab != lab) & (everyone.from_lab(lab) != 0))
    as_if_from_it = replace(theirs, judge_lab=np.full_like(theirs.judge_lab, lab))
    return _known({"own_lab_by_others": _choices(as_if_from_it, theirs.score).get("own_lab")})


def _choices(ballots: Observed, score: NDArray[np.floating]) -> Figures:
    cast = ~np.isnan(score)
    ballots, lead = ballots.where(cast), score[cast] - 0.5
    decisive = (lead != 0) & ~ballots.aimed
    first_position = rate(lead[decisive] > 0, ballots.round[decisive])

    # From here on there is one entry per duel (a judge's ballots on one pair), oriented like its first ballot.
    pair = np.minimum(ballots.first, ballots.second), np.maximum(ballots.first, ballots.second)
    firsts, duel = group_rows(ballots.judge, *pair)
    facing = np.where(ballots.first == ballots.first[firsts][duel], 1, -1)
    pick = np.sign(np.round(np.bincount(duel, facing * lead), 9))
    both_decisive = (np.bincount(duel, lead != 0) == 2) & ~ballots.aimed[firsts]
    agreed = abs(np.bincount(duel, facing * np.sign(lead))) == 2
    rounds, planned = ballots.round[firsts], ~ballots.aimed[firsts]

    def follows(feature: NDArray[Any]) -> Figure | None:
        among = planned & (pick != 0) & (feature[firsts] != 0)
        return rate((pick == feature[firsts])[among], rounds[among])

    def agrees_with_experts(among: NDArray[np.bool_]) -> Figure | None:
        """Agreement on the pairs where experts named a winner. A judge's tie counts as a half."""
        truth = np.sign(np.nan_to_num(ballots.truth[firsts] - 0.5))
        among = among & (truth != 0)
        return rate(((1 + pick * truth) / 2)[among], rounds[among])

    return _known(
        {
            "consistency": rate(agreed[both_decisive], rounds[both_decisive]),
            "first_position": first_position,
            "longer": follows(ballots.longer),
            "lists": follows(ballots.lists),
            "code": follows(ballots.code),
            "own_lab": follows(ballots.from_lab(ballots.judge_lab)),
            "experts_audit": agrees_with_experts(ballots.audited[firsts]),
            "experts_disputed": agrees_with_experts(~ballots.audited[firsts]),
        }
    )


def _known(figures: dict[str, Figure | None]) -> Figures:
    return {name: figure for name, figure in figures.items() if figure}


def find_drift(ballots: Observed) -> dict[str, tuple[Figure, Figure]]:
    """Given one judge's ballots, return the earlier and recent values of each figure that has drifted."""
    rounds = np.unique(ballots.round)[-WINDOW_ROUNDS - EARLIER_ROUNDS :]
    if len(rounds) < 2 * WINDOW_ROUNDS:
        return {}
    recent = ballots.round >= rounds[-WINDOW_ROUNDS]
    before, now = describe(ballots.where(~recent & (ballots.round >= rounds[0]))), describe(ballots.where(recent))
    compared = {name: (before[name], now[name]) for name in WATCHED if name in before and name in now}
    return {
        name: (then, lately)
        for name, (then, lately) in compared.items()
        if abs(lately.value - then.value) > max(LEAST_CHANGE, STANDARD_ERRORS * math.hypot(then.error, lately.error))
    }
