"""CPU time against evalica and arena-rank on the same votes, in one process. Ours always includes intervals."""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from statistics import median

import numpy as np

from opensolve.ranking import Votes, fit_leaderboard, read_votes
from opensolve.ranking.design import control_terms
from opensolve.ranking.logistic import sigmoid

# By name, so that type checks pass where the peers are not installed.
evalica, pandas, jax = map(import_module, ("evalica", "pandas", "jax"))
datasets = import_module("arena_rank.utils.data_utils")
BradleyTerry = import_module("arena_rank.models.bradley_terry").BradleyTerry
ContextualBradleyTerry = import_module("arena_rank.models.contextual_bradley_terry").ContextualBradleyTerry
PEER_WINNERS = {"model_a": evalica.Winner.X, "model_b": evalica.Winner.Y, "tie": evalica.Winner.Draw}


def simulate(total: int, models: int) -> Votes:
    random = np.random.default_rng(1)
    strength, first = random.normal(0, 0.7, models), random.integers(models, size=total)
    second = (first + random.integers(1, models, total)) % models
    style_a, style_b = random.poisson((200, 1, 4, 2), (2, total, 4))
    wordier = (style_a - style_b)[:, 0] / (style_a + style_b)[:, 0]
    won = random.random(total) < sigmoid(strength[first] - strength[second] + 5 * wordier)
    score = np.where(random.random(total) < 0.2, 0.5, won)
    return Votes([f"model-{index}" for index in range(models)], first, second, score, style_a=style_a, style_b=style_b)


def cpu_ms(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def compare(name: str, ours: Callable[[], object], peer: Callable[[], object], repeats: int) -> None:
    ours()  # Imports what it needs, as the peers did above.
    our_ms, peer_ms = map(median, zip(*[(cpu_ms(ours), cpu_ms(peer)) for _ in range(repeats)], strict=True))
    print(f"{name:42} ours {our_ms:6.1f} ms, peer {peer_ms:7.1f} ms, {peer_ms / our_ms:5.1f} times", flush=True)


def arena_rank(frame: object, features: list[str]) -> None:
    # A user's script compiles once and fits once, so compilation counts.
    jax.clear_caches()
    if features:
        dataset = datasets.ContextualPairDataset.from_pandas(frame, features, reweighted=False)
        model = ContextualBradleyTerry(len(dataset.competitors), len(features))
    else:
        dataset = datasets.PairDataset.from_pandas(frame)
        model = BradleyTerry(len(dataset.competitors))
    jax.block_until_ready(model.compute_ratings_and_cis(dataset))


def evalica_from_file(path: Path) -> None:
    frame = pandas.read_csv(path)
    evalica.bradley_terry(frame["model_a"], frame["model_b"], frame["winner"].map(PEER_WINNERS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=1_000_000)
    parser.add_argument("--models", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    styled = simulate(options.votes, options.models)
    votes = replace(styled, style_a=None, style_b=None)
    first, second = votes.model_a.tolist(), votes.model_b.tolist()
    a, b = [votes.models[index] for index in first], [votes.models[index] for index in second]
    winner = [("model_b", "tie", "model_a")[int(2 * score)] for score in votes.score.tolist()]
    peer_winner = [PEER_WINNERS[word] for word in winner]
    frame = pandas.DataFrame({"model_a": a, "model_b": b, "winner": winner})
    features = dict(list(zip(*control_terms(styled), strict=True))[1:])
    styled_frame = frame.assign(**features)

    def from_strings() -> object:
        return fit_leaderboard(Votes.from_names(a, b, winner))

    def with_style() -> object:
        named = replace(Votes.from_names(a, b, winner), style_a=styled.style_a, style_b=styled.style_b)
        return fit_leaderboard(named, controlled=True)

    few, many = options.repeats, 3 * options.repeats
    compare("Strings, evalica", from_strings, lambda: evalica.bradley_terry(a, b, peer_winner), many)
    compare(
        "Integers, evalica",
        lambda: fit_leaderboard(votes),
        lambda: evalica.bradley_terry(first, second, peer_winner),
        many,
    )
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "votes.csv", index=False)
        compare(
            "CSV, pandas and evalica", lambda: fit_leaderboard(read_votes(path)), lambda: evalica_from_file(path), few
        )
    compare("Strings with intervals, arena-rank", from_strings, lambda: arena_rank(frame, []), few)
    compare("Strings with style, arena-rank", with_style, lambda: arena_rank(styled_frame, list(features)), few)


if __name__ == "__main__":
    main()
