"""Fit one scope's boards, raw and style-controlled, as rows that are ready to store."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.leaderboards.evidence import Evidence, Table
from arena.models import Board, Round, Standing
from judging.scorecards.rates import rate
from opensolve.categories import Category
from opensolve.ranking import Leaderboard, Votes, fit_leaderboard

CHECKPOINTS = 8


Fitted = tuple[Board, list[Standing]]


@dataclass(frozen=True, eq=False)
class Scope:
    """The rounds that one board covers."""

    rounds: NDArray[np.bool_]
    category: str = ""
    arena: int | None = None
    verified: bool = False

    def covers(self, evidence: Evidence, pairs: Table) -> NDArray[np.bool_]:
        answers = self.rounds[evidence.answers["round"]] & (evidence.verified | (not self.verified))
        return np.asarray(answers[pairs["first"]] & answers[pairs["second"]])


def scopes(evidence: Evidence) -> Iterator[Scope]:
    for scope in _topics(evidence):
        yield scope
        if not evidence.verified.all():
            yield replace(scope, verified=True)


def _topics(evidence: Evidence) -> Iterator[Scope]:
    rounds = evidence.rounds
    yield Scope(np.ones(len(rounds), bool))
    for category in Category.values:
        yield Scope(rounds["category"] == category.encode(), category=category)
    for arena in np.setdiff1d(rounds["topic"], [0]).tolist():
        yield Scope(rounds["topic"] == arena, arena=arena)


def jury_boards(evidence: Evidence, weight: NDArray[np.float64], scope: Scope) -> Iterator[Fitted]:
    chosen = evidence.unbiased() & scope.covers(evidence, evidence.ballots) & (weight > 0)
    return _fit(evidence, _votes(evidence, evidence.ballots, chosen, weight=weight, own_lab=evidence.own_lab), scope)


def community_boards(evidence: Evidence, votes: Table, scope: Scope) -> Iterator[Fitted]:
    round = evidence.answers["round"][votes["first"]]
    chosen = scope.covers(evidence, votes)
    compared = chosen & (votes["score"] != 0.5) & (np.abs(votes["jury"] - 0.5) > 0)
    agreement = rate(((votes["score"] > 0.5) == (votes["jury"] > 0.5))[compared], round[compared])
    for board, standings in _fit(evidence, _votes(evidence, votes, chosen), scope):
        board.community, board.agreement = True, asdict(agreement) if agreement else None
        yield board, standings


def _fit(evidence: Evidence, votes: Votes, scope: Scope) -> Iterator[Fitted]:
    assert votes.question is not None
    positions, starts = np.unique(votes.question, return_index=True)
    if not len(positions):
        return
    rounds = evidence.rounds[positions]
    # History is refitted too, so that it never rests on ballots that have since been voided.
    steps = sorted({math.ceil(len(rounds) * step / CHECKPOINTS) for step in range(1, CHECKPOINTS + 1)})
    ended = Round.objects.only("created_at").in_bulk([int(rounds["id"][step - 1]) for step in steps])
    checkpoints = [{"rounds": step, "at": ended[rounds["id"][step - 1]].created_at.isoformat()} for step in steps]
    upkeep = _upkeep(evidence.answers[scope.rounds[evidence.answers["round"]]])
    for controlled in (False, True):
        history = [_scores(fit_leaderboard(_before(votes, starts[step]), controlled=controlled)) for step in steps[:-1]]
        fit = fit_leaderboard(votes, controlled=controlled)
        board = Board(
            category=scope.category,
            arena_id=scope.arena,
            verified=scope.verified,
            controlled=controlled,
            ballots=len(votes.score),
            rounds=len(rounds),
            imported_rounds=rounds["recorded"].sum(),
            demonstration_rounds=rounds["demonstration"].sum(),
            effects={name: asdict(effect) for name, effect in fit.effects.items()},
            checkpoints=checkpoints,
        )
        yield board, list(_standings(board, fit, [*history, _scores(fit)], upkeep))


def _votes(evidence: Evidence, table: Table, chosen: NDArray[np.bool_], **columns: NDArray[Any]) -> Votes:
    """In the order of their rounds. A model's name is its agent version's id."""
    rows = np.flatnonzero(chosen)
    rows = rows[np.argsort(evidence.answers["round"][table["first"][rows]], kind="stable")]
    first, second = table["first"][rows], table["second"][rows]
    author = evidence.answers["version"]
    versions = np.union1d(author[first], author[second])
    return Votes(
        models=[str(version) for version in versions],
        model_a=np.searchsorted(versions, author[first]),
        model_b=np.searchsorted(versions, author[second]),
        score=table["score"][rows],
        question=evidence.answers["round"][first],
        style_a=evidence.style[first],
        style_b=evidence.style[second],
        **{name: column[rows] for name, column in columns.items()},
    )


def _before(votes: Votes, end: int) -> Votes:
    columns = {field.name: getattr(votes, field.name) for field in fields(votes) if field.name != "models"}
    return replace(votes, **{name: column[:end] for name, column in columns.items() if column is not None})


def _scores(fit: Leaderboard) -> dict[str, float]:
    return {standing.model: round(standing.score, 1) for standing in fit.standings}


def _upkeep(answers: Table) -> dict[str, dict[str, float | None]]:
    """Each version's failures, and the mean cost and time of its answers."""
    versions, version = np.unique(answers["version"], return_inverse=True)

    def means(column: str) -> list[float | None]:
        known = ~answers["failed"] & ~np.isnan(answers[column])
        totals = np.bincount(version, np.where(known, answers[column], 0))
        return [
            total / count if count else None for total, count in zip(totals, np.bincount(version, known), strict=True)
        ]

    figures = zip(versions, np.bincount(version, answers["failed"]), means("cost"), means("seconds"), strict=True)
    return {
        str(pk): {"failures": int(failed), "cost": cost, "seconds": seconds} for pk, failed, cost, seconds in figures
    }


def _standings(
    board: Board, fit: Leaderboard, history: list[dict[str, float]], upkeep: dict[str, dict[str, float | None]]
) -> Iterator[Standing]:
    for row, line in enumerate(fit.standings):
        figures = asdict(line)
        against = {
            fit.standings[column].model: [
                round(fit.wins[row, column] / (fit.wins[row, column] + fit.wins[column, row]), 4),
                int(fit.meetings[row, column]),
            ]
            for column in np.flatnonzero(fit.meetings[row])
        }
        yield Standing(
            board=board,
            version_id=int(figures.pop("model")),
            ballots=figures.pop("votes"),
            rounds=figures.pop("questions"),
            history=[scores.get(line.model) for scores in history],
            against=against,
            **figures,
            **upkeep[line.model],
        )
