import numpy as np
import pytest
from scipy.special import expit

from opensolve.ranking.voters import Record, unusual_signs

STRENGTH = np.linspace(-1.5, 1.5, 6)


def voter(seed, votes, habit=lambda first, second, honest: honest, seconds=30):
    """The jury and the voter each see the answers' true gap through noise of their own."""
    random = np.random.default_rng(seed)
    first = random.integers(6, size=votes)
    second = (first + random.integers(1, 6, size=votes)) % 6
    gap = STRENGTH[first] - STRENGTH[second] + random.normal(size=votes)
    honest = np.where(random.random(votes) < 0.15, 0.5, random.random(votes) < expit(gap))
    jury = expit(0.6 * (gap + random.normal(size=votes)))
    return Record(first, second, habit(first, second, honest), jury, random.exponential(seconds, votes).cumsum())


@pytest.mark.parametrize("votes", [20, 100, 1000])
def test_honest_voters_are_hardly_ever_suspected(votes):
    assert sum(bool(unusual_signs(voter(seed, votes))) for seed in range(300)) <= 1


@pytest.mark.parametrize(
    ("habit", "sign"),
    [
        (lambda first, second, honest: np.zeros(len(first)), "shown second"),
        (lambda first, second, honest: 1 - honest, "against the jury"),
        (lambda first, second, honest: np.where(first == 2, 1, np.where(second == 2, 0, honest)), "Backs one agent"),
        (lambda first, second, honest: np.where(first == 4, 0, np.where(second == 4, 1, honest)), "against one agent"),
    ],
)
def test_a_habit_is_usually_noticed_within_150_votes(habit, sign):
    assert sum(sign in " ".join(unusual_signs(voter(seed, 150, habit))) for seed in range(50)) >= 35


def test_haste_is_noticed_but_not_from_a_few_votes():
    assert "over a vote" in unusual_signs(voter(0, 20, seconds=0.5))[0]
    assert unusual_signs(voter(0, 19, seconds=0.5)) == []
