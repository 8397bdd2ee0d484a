"""Notice a judge whose latest rounds differ from its earlier ones, as when a provider swaps the model behind a name."""

import math

import numpy as np

from judging.scorecards.figures import Observed, describe
from judging.scorecards.rates import Figure

WINDOW_ROUNDS = 30
EARLIER_ROUNDS = 300
WATCHED = ("consistency", "first_position", "longer", "failures")
# Drift is tested after every round, so the threshold is well above the usual two standard errors.
STANDARD_ERRORS = 3.5
LEAST_CHANGE = 0.15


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
