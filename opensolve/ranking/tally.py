"""Count votes by pair of models, after which a fit no longer depends on how many votes there are."""

from dataclasses import dataclass

import numpy as np

from opensolve.ranking.logistic import Floats, Ints
from opensolve.ranking.votes import Votes

CHUNK = 1 << 16  # votes at a time, so that temporary arrays stay in the processor's cache


@dataclass(frozen=True)
class Tally:
    """Square tables of row against column, over both displayed orders. A vote has weight w and gives the row s."""

    meetings: Ints  # The number of votes.
    wins: Floats  # The sum of w s.
    squared_wins: Floats  # The sum of (w s)^2.
    shared: Floats  # The sum of w^2 s (1 - s), which only ties and probabilities add to.

    def squared_residuals(self, first: Ints, second: Ints, chance: Floats) -> Floats:
        """For each pair, the sum of (w (s - chance))^2 over its votes."""
        return (
            (1 - chance) ** 2 * self.squared_wins[first, second]
            + chance**2 * self.squared_wins[second, first]
            - 2 * chance * (1 - chance) * self.shared[first, second]
        )


def count_votes(votes: Votes) -> Tally:
    if votes.weight is None and (counts := count_outcomes(votes)) is not None:
        lost, tied, won = counts
        wins, ties = won + lost.T, tied + tied.T
        return Tally(wins + wins.T + ties, wins + ties / 2, wins + ties / 4, ties / 4)

    models = len(votes.models)
    cell = votes.model_a.astype(np.intp) * models + votes.model_b.astype(np.intp)

    def table(values: Floats) -> Floats:
        return np.asarray(np.bincount(cell, values, models**2), dtype=float).reshape(models, models)

    weight, score = 1.0 if votes.weight is None else votes.weight, np.asarray(votes.score, dtype=float)
    won, lost = weight * score, weight * (1 - score)
    meetings, shared = np.bincount(cell, minlength=models**2).reshape(models, models), table(won * lost)
    return Tally(meetings + meetings.T, table(won) + table(lost).T, table(won**2) + table(lost**2).T, shared + shared.T)


def count_outcomes(votes: Votes) -> Ints | None:
    """Tables of losses, ties and wins from one pass, or None if some score is a probability."""
    models = len(votes.models)
    counts = np.zeros(3 * models**2, dtype=np.int32)
    for start in range(0, len(votes.score), CHUNK):
        part = slice(start, start + CHUNK)
        doubled = 2 * votes.score[part]
        outcome = doubled.astype(np.int32)
        if (outcome != doubled).any():
            return None
        key = votes.model_a[part].astype(np.int32)
        key *= models
        key += votes.model_b[part].astype(np.int32)
        key *= 3
        key += outcome
        np.add.at(counts, key, np.int32(1))
    return counts.reshape(models, models, 3).transpose(2, 0, 1).astype(np.intp, order="C")
