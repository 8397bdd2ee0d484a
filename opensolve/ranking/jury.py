"""Weigh each judge by how often it is right, estimated from its two orders and from labels.

Agreement with the other judges earns nothing, because weak judges share their errors.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from opensolve.ranking.habits import Flag, find_habits
from opensolve.ranking.logistic import Floats
from opensolve.ranking.track_record import Ballots, track_record

__all__ = ["METHOD", "Ballots", "Exam", "Flag", "JudgeWeight", "weigh_judges"]

# Stored with each set of weights. Change it whenever the same ballots would give other figures.
METHOD = "swap-gold-1"

# The accuracy that earns a weight of 1, and how many duels that belief about a new judge is worth.
USUAL_ACCURACY = 0.75
USUAL_WORTH = 2
# Consistency is not proof: a judge can be wrong in both orders.
ACCURACY_RANGE = (0.51, 0.97)
# How many labels the estimate from consistency is worth.
CONSISTENCY_WORTH = 20
# This many labels count for half as many, so that the first few move a weight little.
FEW_LABELS = 15
# Log odds are the best weights for independent judges. Real ones err together, which favours the better further.
SHARPNESS = 1.5
MAX_WEIGHT = 1.25
# A weight starts at 1, and goes half of the remaining way to its measured value with each this many pairs.
HALF_LIFE = 10


@dataclass(frozen=True)
class Exam:
    """Labelled pairs outside the ballots. A tie, or a pair that was right in only one order, counts as half right."""

    right: float
    total: int


@dataclass(frozen=True)
class JudgeWeight:
    """The defaults describe a judge with no record."""

    weight: float = 1.0
    accuracy: float = USUAL_ACCURACY  # Estimated, where the judge and the truth both name a winner.
    consistent: int = 0  # Of the `decisive` duels, those in which both orders named the same winner.
    decisive: int = 0
    labelled: int = 0  # Duels with a label that names a winner, and exam pairs.
    flags: tuple[Flag, ...] = ()


def weigh_judges(ballots: Ballots, exams: Mapping[int, Exam] | None = None) -> dict[int, JudgeWeight]:
    """A weight from 0 to MAX_WEIGHT for each judge in `ballots` or `exams`. The order of ballots changes nothing.

    Weights are relative to the best of these judges, so weigh together those that sit together.
    """
    exams = exams or {}
    if not all(0 <= exam.right <= exam.total for exam in exams.values()):
        raise ValueError("An exam's right pairs must be between 0 and its total.")
    record = track_record(ballots)
    judges = record.judges + sorted(exams.keys() - set(record.judges))
    if not judges:
        return {}

    def count(values: Floats) -> Floats:
        return np.pad(record.count(values), (0, len(judges) - len(record.judges)))

    agreement = record.meant.prod(axis=0)
    consistent, decisive = count(agreement.clip(0)), count(abs(agreement))
    # Half a point for each order. Orders that contradict each other cancel, as they do in a ranking.
    merit = record.meant.mean(axis=0) * record.truth
    sat = [exams.get(judge, Exam(0, 0)) for judge in judges]
    right = count(merit.clip(0)) + np.array([exam.right for exam in sat])
    wrong = count((-merit).clip(0)) + np.array([exam.total - exam.right for exam in sat])
    labelled = count(abs(record.truth)) + np.array([exam.total for exam in sat])

    trust = labelled / (labelled + FEW_LABELS)
    expected = accuracy_from_consistency(consistent, decisive)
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


def accuracy_from_consistency(consistent: Floats, decisive: Floats) -> Floats:
    """A judge that is right with chance a in each order agrees with itself with chance a^2 + (1 - a)^2."""
    usual = USUAL_ACCURACY**2 + (1 - USUAL_ACCURACY) ** 2
    consistency = (consistent + USUAL_WORTH * usual) / (decisive + USUAL_WORTH)
    return np.asarray(np.clip((1 + np.sqrt(np.maximum(2 * consistency - 1, 0))) / 2, *ACCURACY_RANGE))


def relative_weights(accuracy: Floats) -> Floats:
    """Scaled down together rather than cut off at MAX_WEIGHT, or three fair judges would outvote an excellent one."""
    accuracy = accuracy.clip(0.5, ACCURACY_RANGE[1])
    strength = (np.log(accuracy / (1 - accuracy)) / np.log(USUAL_ACCURACY / (1 - USUAL_ACCURACY))) ** SHARPNESS
    return np.asarray(strength / max(1, strength.max() / MAX_WEIGHT))
