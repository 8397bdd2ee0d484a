"""The leaderboard's logistic regression: a strength for each model, then a coefficient for each control."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from opensolve.ranking.logistic import Floats, Ints, Objective, log_loss
from opensolve.ranking.style import Style
from opensolve.ranking.votes import Votes


@dataclass(frozen=True)
class Design:
    """The design matrix D, with logit = D @ parameters. It is never built: a row is +1, -1 and its controls."""

    models: int
    first: Ints
    second: Ints
    controls: Floats  # One row for each control, one column for each comparison.

    @property
    def size(self) -> int:
        return self.models + len(self.controls)

    @cached_property
    def cell(self) -> Ints:
        return self.first * self.models + self.second

    def logits(self, parameters: Floats) -> Floats:
        logits = parameters[self.first] - parameters[self.second]
        if len(self.controls):
            logits += parameters[self.models :] @ self.controls
        return logits

    def pair_sums(self, values: Floats) -> Floats:
        """A square table of the values' sums, by first and second model."""
        sums = np.bincount(self.cell, values, self.models**2)
        return np.asarray(sums, dtype=float).reshape(self.models, self.models)

    def net_sums(self, values: Floats) -> Floats:
        """For each model, the sum of the values where it is first, less the sum where it is second."""
        table = self.pair_sums(values)
        return np.asarray(table.sum(axis=1) - table.sum(axis=0))

    def project(self, values: Floats) -> Floats:
        """D.T @ values."""
        return np.concatenate([self.net_sums(values), self.controls @ values])

    def gram(self, weights: Floats) -> Floats:
        """D.T @ diag(weights) @ D."""
        models, table = self.models, self.pair_sums(weights)
        table += table.T
        gram = np.empty((self.size, self.size))
        gram[:models, :models] = np.diag(table.sum(axis=1)) - table
        for index, control in enumerate(self.controls, start=models):
            gram[index] = gram[:, index] = self.project(weights * control)
        return gram

    def objective(self, won: Floats, played: Floats, penalty: Floats) -> Objective:
        def objective(point: Floats) -> tuple[float, Floats, Floats]:
            loss, slope, curvature = log_loss(self.logits(point), won, played)
            pull = penalty @ point
            return loss + float(pull @ point) / 2, self.project(slope) + pull, self.gram(curvature) + penalty

        return objective


def control_terms(votes: Votes) -> tuple[list[str], Floats]:
    """The names and values of the controls that these votes allow. One that is always zero is left out."""
    names = ["position"]
    values = np.ones((2 + len(Style._fields), len(votes.score)))
    if votes.own_lab is not None and votes.own_lab.any():
        values[len(names)] = votes.own_lab
        names.append("own_lab")
    if votes.style_a is not None and votes.style_b is not None:
        for index, name in enumerate(Style._fields):
            a, b = votes.style_a[:, index].astype(float), votes.style_b[:, index].astype(float)
            contrast = (a - b) / np.maximum(a + b, 1e-9)
            # Scaled but not centred, so that swapping the two answers exactly reverses the term.
            if spread := np.sqrt(contrast @ contrast / len(contrast)):
                values[len(names)] = contrast / spread
                names.append(name)
    return names, values[: len(names)]
