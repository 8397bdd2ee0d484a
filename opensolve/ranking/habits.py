"""Find the judges that follow a rule instead of reading the answers."""

import math
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from opensolve.ranking.logistic import Floats
from opensolve.ranking.track_record import TrackRecord

Bools = NDArray[np.bool_]

# The share of duels in which a judge follows the rule in both orders: with the habit, and without it.
HABITUAL = 0.98
INNOCENT = 0.5
# Longer answers often are better, so the share without the habit rises from nearly equal to very unequal lengths.
INNOCENT_OF_LENGTH = (0.4, 0.8)
# How many times likelier the ballots must be with the habit than without.
CLEAR_ODDS = 100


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
