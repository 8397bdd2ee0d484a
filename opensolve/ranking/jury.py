"""Weigh each judge by its accuracy, estimated from its consistency across both orders and from labels.

Agreement with the other judges is not rewarded, because weak judges share their errors.
"""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from opensolve.ranking.logistic import Floats
from opensolve.ranking.track_record import Ballots, TrackRecord, track_record

Bools = NDArray[np.bool_]

# The share of duels in which a judge follows the rule in both orders: with the habit, and without it.
HABITUAL = 0.98
INNOCENT = 0.5
# Longer answers often are better, so the share without the habit rises from nearly equal to very unequal lengths.
INNOCENT_OF_LENGTH = (0.4, 0.8)
# How many times likelier the ballots must be with the habit than without.
CLEAR_ODDS = 100

__all__ = ["METHOD", "Ballots", "Flag", "JudgeWeight", "weigh_judges"]

# Stored with each set of weights. Change it whenever the same ballots would give other figures.
METHOD = "swap-gold-1"

# A judge that is less accurate than this has a weight under 1 even when it sits alone.
FAIR_ACCURACY = 0.65
# The estimate is capped, since a consistent judge can still be wrong in both orders.
MAX_ACCURACY = 0.97
# Asking both orders cancels a steady position bias (lean), so the contradictions that it explains count this much.
LEAN_SHARE = 0.5
# How many labels the estimate from consistency is worth.
CONSISTENCY_WORTH = 20
# With this many labels, each counts for a half, so that the first few move a weight little.
FEW_LABELS = 15
# The power on the log odds. 1 is best for independent judges, but real ones err together, which favours the best.
SHARPNESS = 2
MAX_WEIGHT = 1.25
# A weight starts at 1, and its distance from the measured value halves with every HALF_LIFE pairs.
HALF_LIFE = 10


class Flag(StrEnum):
    PICKS_FIRST = "picks_first"
    PICKS_SECOND = "picks_second"
    PICKS_NEITHER = "picks_neither"
    PICKS_LONGER = "picks_longer"


def find_habits(record: TrackRecord) -> dict[Flag, Bools]:
    """For each habit, which of the judges clearly have it."""
    one, other = record.stated
    duels, reads_answers = record.both_orders, record.meant.prod(axis=0) > 0
    first = clearly(record, duels, (one > 0) & (other < 0) & ~reads_answers, INNOCENT)
    second = clearly(record, duels, (one < 0) & (other > 0) & ~reads_answers, INNOCENT)

    # Answers can really be equal, or the longer one better, so these two habits are tested against the other judges.
    tied = (one == 0) & (other == 0)
    neither = clearly(record, duels, tied, np.maximum(INNOCENT, rate_of_others(record, duels, tied, first | second)))

    longer = np.sign(record.longer)
    unequal, follows = duels & (longer != 0), (record.meant == longer).all(axis=0)
    # Picking the longer answer is no sign of a habit where the label agrees.
    telling = unequal & ~(follows & (record.truth == longer))
    usual = np.interp(np.tanh(2 * abs(record.longer)), (0, 1), INNOCENT_OF_LENGTH)
    # If another judge prefers the shorter answer in both orders, the longer is at most 50% likely to be better.
    opposes = unequal & (record.meant == -longer).all(axis=0)
    opposed = np.bincount(record.pair, opposes)[record.pair] > opposes
    innocent = np.maximum(
        np.where(opposed, np.minimum(usual, INNOCENT), usual),
        rate_of_others(record, unequal, follows, first | second | neither),
    )
    return {
        Flag.PICKS_FIRST: first,
        Flag.PICKS_SECOND: second,
        Flag.PICKS_NEITHER: neither,
        Flag.PICKS_LONGER: clearly(record, telling, follows, innocent),
    }


def clearly(record: TrackRecord, duels: Bools, follows: Bools, innocent: float | Floats) -> Bools:
    """A likelihood-ratio test over the chosen duels, which unlike a p-value may be repeated after every round."""
    chance = np.minimum(innocent, HABITUAL)
    evidence = np.log(np.where(follows, HABITUAL / chance, (1 - HABITUAL) / (1 - chance)))
    return record.count(evidence * duels) >= math.log(CLEAR_ODDS)


def rate_of_others(record: TrackRecord, duels: Bools, follows: Bools, flagged: Bools) -> Floats:
    """For each duel, how often the other judges follow the rule, leaving out those already flagged."""
    followed, seen = record.count(duels & follows) * ~flagged, record.count(duels) * ~flagged
    return np.asarray((followed.sum() - followed) / (seen.sum() - seen + 1))[record.judge]


@dataclass(frozen=True)
class JudgeWeight:
    """The defaults describe a judge with no record."""

    weight: float = 1.0
    accuracy: float = 0.75  # Estimated, where the judge and the truth both name a winner.
    consistent: int = 0  # Of the `decisive` duels, those in which both orders named the same winner.
    decisive: int = 0
    labelled: int = 0  # Duels with a label that names a winner.
    flags: tuple[Flag, ...] = ()


def weigh_judges(ballots: Ballots) -> dict[int, JudgeWeight]:
    """A weight from 0 to MAX_WEIGHT for each judge, whatever the order of the ballots.

    Weights are relative to each other, so weigh the judges of one jury in the same call.
    """
    record = track_record(ballots)
    judges, count = record.judges, record.count
    if not judges:
        return {}

    agreement = record.meant.prod(axis=0)
    consistent = count(agreement.clip(0))
    both_first, both_second = (count(agreement.clip(max=0) * -shown.clip(0)) for shown in record.meant)
    decisive = consistent + both_first + both_second
    # Half a point for each order. Orders that contradict each other cancel, as they do in a ranking.
    merit = record.meant.mean(axis=0) * record.truth
    right, wrong, labelled = count(merit.clip(0)), count((-merit).clip(0)), count(abs(record.truth))

    trust = labelled / (labelled + FEW_LABELS)
    expected = accuracy_from_consistency(consistent, both_first, both_second)
    accuracy = (CONSISTENCY_WORTH * expected + trust * right) / (CONSISTENCY_WORTH + trust * (right + wrong))

    habits = {flag: np.array(record.judges)[found].tolist() for flag, found in find_habits(record).items()}
    flags = [tuple(flag for flag in habits if judge in habits[flag]) for judge in judges]
    unflagged = np.array([not found for found in flags], dtype=float)
    measured = relative_weights(accuracy * unflagged)
    weight = unflagged * (measured + (1 - measured) * 0.5 ** ((decisive + trust * labelled) / HALF_LIFE))
    return {
        judge: JudgeWeight(
            weight=round(float(weight[index]), 4),
            accuracy=round(float(accuracy[index]), 4),
            consistent=int(consistent[index]),
            decisive=int(decisive[index]),
            labelled=int(labelled[index]),
            flags=flags[index],
        )
        for index, judge in enumerate(judges)
    }


def accuracy_from_consistency(consistent: Floats, both_first: Floats, both_second: Floats) -> Floats:
    """The posterior mean: a judge that is right with chance a contradicts itself with chance 2 a (1 - a)."""
    # Without a lean, the two kinds of contradiction would each be as common as their geometric mean.
    noise = 2 * np.sqrt((both_first + 1) * (both_second + 1)) - 2
    contradictions = noise + LEAN_SHARE * (both_first + both_second - noise)
    accuracy = np.linspace(0.5, 1, 501)[1:-1]
    chance = 2 * accuracy * (1 - accuracy)
    fit = np.outer(consistent, np.log1p(-chance)) + np.outer(contradictions, np.log(chance))
    likelihood = np.exp(fit - fit.max(axis=1, keepdims=True))
    return np.asarray(likelihood @ accuracy / likelihood.sum(axis=1))


def relative_weights(accuracy: Floats) -> Floats:
    """Turn accuracies into weights, scaled so that a typical ballot weighs about 1, as `p_best` assumes."""
    accuracy = accuracy.clip(0.5, MAX_ACCURACY)
    strength = (np.log(accuracy / (1 - accuracy)) / np.log(FAIR_ACCURACY / (1 - FAIR_ACCURACY))) ** SHARPNESS
    typical = strength @ strength / (strength.sum() or 1)
    return np.asarray(strength / max(1, typical, strength.max() / MAX_WEIGHT))
