"""Everything that a set of leaderboards is fitted on, and the rules for what counts on which board.

The site and `opensolve verify` both go through these rules, so changing them changes `leaderboard.METHOD`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opensolve.ranking.style import Style
from opensolve.ranking.votes import Votes

Table = NDArray[np.void]

# The reasons for excluding a ballot from every board. The first that applies is used, and "" means that it counts.
EXCLUSIONS = ("", "voided", "failed", "screened_round", "adaptive", "zero_weight")


@dataclass(frozen=True)
class Agent:
    version_id: int
    name: str
    version: int
    lab: str
    verified: bool


@dataclass(frozen=True)
class Judge:
    version_id: int
    name: str
    version: int
    lab: str
    prompt_version: str
    weight: float


@dataclass(frozen=True)
class Scope:
    """What one pair of boards, raw and style-controlled, covers."""

    category: str  # empty for any
    arena: int  # its id, or 0 for any
    verified: bool
    community: bool


@dataclass(frozen=True, eq=False)
class Ledger:
    """The data behind the boards. Each table has at least the columns noted beside it.

    `round` is a position in `rounds`, `first` and `second` are positions in `answers`, and `version` and `judge` are
    version ids. `agents` and `judges` are in the order of those ids.
    """

    rounds: Table  # category, topic (its arena's id, or 0), screened
    answers: Table  # round, version, and the counts of `Style`
    ballots: Table  # first, second, judge, score (NaN if it failed), weight (its own), planned, voided
    votes: Table  # first, second, score
    agents: Sequence[Agent]
    judges: Sequence[Judge]

    @property
    def has_unverified(self) -> bool:
        return not self._verified.all()

    @cached_property
    def exclusion(self) -> NDArray[np.int8]:
        """Each ballot's index in EXCLUSIONS. A ballot counts only if no other verdict led to its being cast."""
        ballots = self.ballots
        applies = {
            "voided": ballots["voided"],
            "failed": np.isnan(ballots["score"]),
            "screened_round": self.rounds["screened"][self.answers["round"][ballots["first"]]],
            "adaptive": ~ballots["planned"],
            "zero_weight": self._weight <= 0,
        }
        codes = np.arange(1, len(EXCLUSIONS), dtype=np.int8)
        return np.select([applies[reason] for reason in EXCLUSIONS[1:]], list(codes), np.int8(0))

    def scopes(self) -> Iterator[Scope]:
        """Every possible scope. One in which nothing counts gets no boards."""
        categories = [(name.decode(), 0) for name in np.unique(self.rounds["category"]).tolist() if name]
        arenas = [("", arena) for arena in np.unique(self.rounds["topic"]).tolist() if arena]
        for category, arena in [("", 0), *categories, *arenas]:
            for verified in (False, True) if self.has_unverified else (False,):
                for community in (False, True):
                    yield Scope(category, arena, verified, community)

    def in_topic(self, scope: Scope) -> NDArray[np.bool_]:
        """For each answer, whether its round is of the scope's category and arena."""
        rounds = np.ones(len(self.rounds), bool)
        if scope.category:
            rounds &= self.rounds["category"] == scope.category.encode()
        if scope.arena:
            rounds &= self.rounds["topic"] == scope.arena
        return np.asarray(rounds[self.answers["round"]])

    def counted(self, scope: Scope) -> NDArray[np.bool_]:
        """A mask of the ballots that count in the scope, or of the votes for a community scope."""
        answers = self.in_topic(scope) & (self._verified | (not scope.verified))
        pairs = self.votes if scope.community else self.ballots
        covered = answers[pairs["first"]] & answers[pairs["second"]]
        return np.asarray(covered if scope.community else covered & (self.exclusion == 0))

    def to_fit(self, scope: Scope) -> Votes:
        """The comparisons that count, in the ledger's order. A model's name is its agent version's id."""
        pairs, rows = self.votes if scope.community else self.ballots, self.counted(scope)
        first, second = pairs["first"][rows], pairs["second"][rows]
        author = self.answers["version"]
        versions = np.union1d(author[first], author[second])
        style = np.stack([self.answers[name] for name in Style._fields], axis=1)
        return Votes(
            models=[str(version) for version in versions],
            model_a=np.searchsorted(versions, author[first]),
            model_b=np.searchsorted(versions, author[second]),
            score=pairs["score"][rows],
            question=self.answers["round"][first],
            style_a=style[first],
            style_b=style[second],
            weight=None if scope.community else self._weight[rows],
            own_lab=None if scope.community else self._own_lab[rows],
        )

    @cached_property
    def _verified(self) -> NDArray[np.bool_]:
        return self._by_answer(np.array([agent.verified for agent in self.agents], bool))

    @property  # not cached, since memory use peaks during a fit
    def _weight(self) -> NDArray[np.float64]:
        return np.asarray(self.ballots["weight"] * self._by_ballot(np.array([judge.weight for judge in self.judges])))

    @cached_property
    def _own_lab(self) -> NDArray[np.int8]:
        """For each ballot, 1 or -1 where only the first or only the second answer is from the judge's lab."""
        labs = [agent.lab for agent in self.agents] + [judge.lab for judge in self.judges]
        code = {lab: number for number, lab in enumerate(labs)}
        author = self._by_answer(np.array([code[agent.lab] for agent in self.agents], np.int32))
        judge = self._by_ballot(np.array([code[judge.lab] for judge in self.judges], np.int32))
        first, second = (author[self.ballots[side]] == judge for side in ("first", "second"))
        return np.asarray(first.astype(np.int8) - second)

    def _by_answer(self, of_agents: NDArray[Any]) -> NDArray[Any]:
        return of_agents[np.searchsorted([agent.version_id for agent in self.agents], self.answers["version"])]

    def _by_ballot(self, of_judges: NDArray[Any]) -> NDArray[Any]:
        return of_judges[np.searchsorted([judge.version_id for judge in self.judges], self.ballots["judge"])]
