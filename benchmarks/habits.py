"""How soon a judge that follows a rule is flagged, and how often a real one is, in vicuna80's rounds replayed."""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.recorded import recorded_scores
from benchmarks.simulation import play, weigh_rounds
from opensolve.ranking.logistic import Floats
from opensolve.ranking.vote_file import read_vote_file

CHECKED_AFTER = (1, 2, 3, 5, 10, 20)


def flagged(scores: Floats, lengths: Floats, random: np.random.Generator) -> list[list[bool]]:
    """Judge random questions with a new jury, weighed anew after each: who is flagged after each checked round?"""
    questions = random.permutation(len(scores))[: max(CHECKED_AFTER)]
    weights: list[float] = []
    rounds, found = [], []
    for question in questions:
        rounds.append(play("adaptive", random.permutation(lengths.shape[1]).tolist(), scores[question], weights)[1])
        judges = weigh_rounds(rounds, lengths[questions]).values()
        weights = [judge.weight for judge in judges]
        if len(rounds) in CHECKED_AFTER:
            found.append([bool(judge.flags) for judge in judges])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds vicuna80/")
    parser.add_argument("--histories", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    file, random = read_vote_file(options.data / "vicuna80" / "verdicts.csv"), np.random.default_rng(options.seed)
    with (options.data / "vicuna80" / "questions.jsonl").open(encoding="utf-8") as lines:
        answers = {str(row["question_id"]): row["answers"] for row in map(json.loads, lines)}
    lengths = np.array([[len(answers[q][model]) for model in file.votes.models] for q in file.question_ids], float)
    judges = dict(zip(file.judges, recorded_scores(file).swapaxes(0, 1), strict=True))
    judges["always first"] = np.ones_like(judges["gpt4"])
    judges["always longer"] = (1 + np.sign(lengths[:, :, None] - lengths[:, None, :])) / 2

    print(f"Flagged after {', '.join(map(str, CHECKED_AFTER))} rounds")
    for jury in (
        ["gpt4", "claude", "always first"],
        ["gpt4", "claude", "always longer"],
        ["gpt4", "claude", "gpt35"],
        ["gpt4", "bard", "vicuna-13b"],
    ):
        scores = np.stack([judges[name] for name in jury], axis=1)
        shares = np.mean([flagged(scores, lengths, random) for _ in range(options.histories)], axis=0)
        print(", ".join(jury))
        for name, row in zip(jury, shares.T, strict=True):
            print(f"  {name:14}", *(f"{share:6.1%}" for share in row), flush=True)


if __name__ == "__main__":
    main()
