"""Rank the answers of one round."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from opensolve.ranking.logistic import ELO_MEAN, ELO_PER_LOGIT, Floats
from opensolve.ranking.posterior import Verdict, fit_posterior

__all__ = ["METHOD", "Place", "Verdict", "rank_answers"]

# Stored with each ranking. Change it whenever the same ballots would give other figures.
METHOD = "bt-laplace-1"

# How likely it must be that one answer is better than another before they stop sharing a rank.
SURE = 0.75


@dataclass(frozen=True)
class Place:
    """An answer's score on the Elo scale (mean 1000), its 95% interval and its chance of being the best."""

    answer: int
    rank: int
    score: float
    low: float
    high: float
    p_best: float


def rank_answers(
    answers: Sequence[int], verdicts: Sequence[Verdict], prior: Mapping[int, float] | None = None
) -> list[Place]:
    """Rank `answers`, best first. The order of the arguments' items never changes the result.

    `prior` maps an answer to its agent's leaderboard score minus 1000. It is shrunk so that ballots overturn it.
    """
    if not answers:
        return []
    posterior = fit_posterior(answers, verdicts, prior or {})
    centring = np.eye(len(posterior.answers)) - 1 / len(posterior.answers)
    # Rounded, so that answers with the same evidence get the same score and keep the order of their ids.
    score = np.round(ELO_MEAN + ELO_PER_LOGIT * centring @ posterior.quality, 6)
    covariance = ELO_PER_LOGIT**2 * centring @ posterior.quality_covariance @ centring
    margin = NormalDist().inv_cdf(0.975) * np.sqrt(covariance.diagonal())
    p_best = posterior.chances_of_best()

    order = np.argsort(-score, kind="stable")
    ranks = shared_ranks(score[order], covariance[np.ix_(order, order)], clear_leader=bool(p_best.max() >= SURE))
    return [
        Place(
            answer=posterior.answers[index],
            rank=rank,
            score=float(score[index]),
            low=float(score[index] - margin[index]),
            high=float(score[index] + margin[index]),
            p_best=float(p_best[index]),
        )
        for index, rank in zip(order, ranks, strict=True)
    ]


def shared_ranks(score: Floats, covariance: Floats, *, clear_leader: bool) -> list[int]:
    """One more than the number of answers that are probably better, for scores in falling order."""
    variance = covariance.diagonal()
    gap_error = np.sqrt(np.maximum(variance[:, None] + variance - 2 * covariance, 0))
    ranks = 1 + (score[:, None] - score > NormalDist().inv_cdf(SURE) * gap_error).sum(axis=0)
    # Rank 1 stands alone exactly when the round has a winner.
    if clear_leader:
        ranks[1:] = np.maximum(ranks[1:], 2)
    else:
        ranks[:2] = 1
    # A wide interval must not lift an answer above one with a higher score.
    return [int(rank) for rank in np.maximum.accumulate(ranks)]
