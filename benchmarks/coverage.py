"""How often a leaderboard's 95% intervals hold the truth, from the first waves of adaptive rounds."""

import argparse

import numpy as np

from benchmarks.simulation import JURIES, Jury, play
from opensolve.ranking import Votes, fit_leaderboard
from opensolve.ranking.logistic import Floats

AGENTS = [f"agent-{index}" for index in range(6)]
STRENGTH = np.linspace(-0.8, 0.8, len(AGENTS))


def simulate(jury: Jury, questions: int, random: np.random.Generator) -> Votes:
    # The first wave depends on nothing but the seating, so the scheduler is asked once and the agents are shuffled.
    seats = range(len(AGENTS))
    wave = play("adaptive", seats, jury.scores(STRENGTH, random), last_wave=1)[1]
    judge, first, second = np.array([(verdict.judge, verdict.first, verdict.second) for verdict in wave]).T
    seating = random.permuted(np.tile(seats, (questions, 1)), axis=1)
    quality = STRENGTH[seating] + random.normal(size=seating.shape)
    score = np.concatenate([jury.scores(row, random)[judge, first, second] for row in quality])
    question = np.repeat(np.arange(questions), len(wave))
    return Votes(AGENTS, seating[:, first].ravel(), seating[:, second].ravel(), score, question)


def true_scores(jury: Jury, random: np.random.Generator, questions: int = 200_000) -> Floats:
    """The scores that the full schedule settles on: a fit to each pair's mean result over very many questions."""
    total = sum((jury.scores(STRENGTH + random.normal(size=len(AGENTS)), random) for _ in range(questions)), 0.0)
    first, second = np.nonzero(1 - np.eye(len(AGENTS)))
    votes = Votes(AGENTS, first, second, np.mean(total, axis=0)[first, second] / questions)
    return np.asarray(figures(votes, prior=False)[0])


def figures(votes: Votes, prior: bool = True) -> Floats:
    standings = sorted(fit_leaderboard(votes, prior=prior).standings, key=lambda standing: standing.model)
    return np.array([(standing.score, standing.low, standing.high) for standing in standings]).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--juries", nargs="+", choices=JURIES, default=["standard"])
    parser.add_argument("--boards", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for name in options.juries:
        random = np.random.default_rng(options.seed)
        truth = true_scores(JURIES[name], random)
        for questions in (10, 100, 1000):
            boards = [figures(simulate(JURIES[name], questions, random)) for _ in range(options.boards)]
            covered = np.array([((low <= truth) & (truth <= high)).mean() for _, low, high in boards])
            error = covered.std() / len(covered) ** 0.5
            print(f"{name} jury, {questions} questions: {covered.mean():.1%} ± {error:.1%}", flush=True)


if __name__ == "__main__":
    main()
