"""Find the connected groups of models, within which the votes allow scores to be compared."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from opensolve.ranking.logistic import Floats, Ints
from opensolve.ranking.votes import VoteError


def reachable(edges: NDArray[np.bool_], start: int) -> NDArray[np.bool_]:
    reached: NDArray[np.bool_] = np.arange(len(edges)) == start
    frontier = reached
    while frontier.any():
        frontier = edges[frontier].any(axis=0) & ~reached
        reached = reached | frontier
    return reached


def find_groups(met: NDArray[np.bool_]) -> Ints:
    """Label each model with the lowest index in its connected component."""
    group = np.full(len(met), -1, dtype=np.intp)
    for model in range(len(met)):
        if group[model] < 0:
            group[reachable(met, model)] = model
    return group


def require_finite_scores(wins: Floats, group: Ints, names: Sequence[str]) -> None:
    """Without a prior, scores are finite only if no part of a group is unbeaten by the rest (Ford, 1957)."""
    for model in np.unique(group):
        members = group == model
        below, above = reachable(wins > 0, model), reachable(wins.T > 0, model)
        for unbeaten in (members & ~below, above):
            beaten = members & ~unbeaten
            if unbeaten.any() and beaten.any():
                part, verb = (unbeaten, "won") if unbeaten.sum() <= beaten.sum() else (beaten, "lost")
                listed = ", ".join(repr(names[index]) for index in np.flatnonzero(part)[:3])
                more = f" and {part.sum() - 3} more" if part.sum() > 3 else ""
                raise VoteError(
                    f"{listed}{more} {verb} every vote against the other models, so without the prior "
                    "the scores are infinite. Rank with the prior, or add votes."
                )
