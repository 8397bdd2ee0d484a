"""How often weighted juries of recorded judges agree with the gold labels, without labels and with a few."""

import argparse
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from opensolve.ranking.jury_file import Pair, PairedVotes, decide, labels_of, pair_votes, weigh
from opensolve.ranking.logistic import Floats
from opensolve.ranking.vote_file import read_vote_file

SETS = {"vicuna80": "vicuna80/", "llmbar natural": "llmbar/natural-", "llmbar adversarial": "llmbar/adversarial-"}


def load(data: Path, name: str) -> tuple[PairedVotes, dict[Pair, float]]:
    votes, gold = (pair_votes(read_vote_file(data / f"{SETS[name]}{kind}.csv")) for kind in ("verdicts", "gold"))
    return votes, labels_of(gold)


def credit(votes: PairedVotes, gold: Mapping[Pair, float], weights: Mapping[str, float]) -> Floats:
    """For each pair, 100 if the jury is right and 50 if it ties. NaN where the label names no winner."""
    verdict = np.array([{"model_a": 1, "model_b": -1}.get(winner, 0) for winner in decide(votes, weights)])
    return np.asarray(50 + 50 * verdict * np.array([gold.get(pair) or np.nan for pair in votes.pairs]), dtype=float)


def weighted(votes: PairedVotes, gold: Mapping[Pair, float], known: list[Pair]) -> Floats:
    judges = weigh(votes, {pair: gold[pair] for pair in known})
    return credit(votes, gold, {name: judge.weight for name, judge in judges.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds llmbar/ and vicuna80/")
    parser.add_argument("--labels", type=int, default=50)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for name in SETS:
        votes, gold = load(options.data, name)
        best = max((credit(votes, gold, {judge: 1}) for judge in votes.judges), key=lambda row: np.nanmean(row))
        majority = credit(votes, gold, dict.fromkeys(votes.judges, 1))
        print(
            f"{name}: best judge {np.nanmean(best):.1f}, majority {np.nanmean(majority):.1f},"
            f" no labels {np.nanmean(weighted(votes, gold, [])):.1f}"
        )
        random, pairs, results = np.random.default_rng(options.seed), list(gold), []
        for _ in range(options.draws):
            known = [pairs[index] for index in random.choice(len(pairs), options.labels, replace=False)]
            questions = {question for question, _, _ in known}
            unseen = np.array([question not in questions for question, _, _ in votes.pairs])
            results.append((np.nanmean(weighted(votes, gold, known)[unseen]), np.nanmean(best[unseen])))
        ours, theirs = np.array(results).T
        print(
            f"  {options.labels} labels: {ours.mean():.1f}, {(ours - theirs).mean():+.2f} on the best judge,"
            f" within 2 points of it or above in {(ours >= theirs - 2 - 1e-9).mean():.0%} of draws"
        )


if __name__ == "__main__":
    main()
