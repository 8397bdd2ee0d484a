"""The scheduler's input, `RoundState`, and its output, `Duel`."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from opensolve.ranking.posterior import Verdict

CALLS_PER_DUEL = 2
# A judge that has returned nothing for this many duels is not asked again in the round.
FAILED_DUELS_LIMIT = 2


@dataclass(frozen=True)
class Duel:
    """One judge on one pair, in both orders. The duels of wave 1 do not depend on any verdict."""

    judge: int
    a: int
    b: int
    wave: int

    @property
    def pair(self) -> frozenset[int]:
        return frozenset((self.a, self.b))


@dataclass(frozen=True)
class RoundState:
    mode: Literal["adaptive", "full"]
    answers: Sequence[int]  # Those that have arrived or may still arrive, in a fixed random order.
    ready: Collection[int]  # Those that have arrived.
    judges: Sequence[int]
    asked: Sequence[Duel]  # Every duel scheduled so far, including failed ones.
    verdicts: Sequence[Verdict]
    in_flight: int  # Ballots scheduled and not yet ended.
    calls_left: int
    prior: Mapping[int, float]
    recused: Collection[tuple[int, frozenset[int]]] = ()  # Judges, and pairs that they must not be given.

    @property
    def duels_left(self) -> int:
        return max(self.calls_left, 0) // CALLS_PER_DUEL

    def taken(self) -> set[tuple[int, frozenset[int]]]:
        """The (judge, pair) combinations that are already scheduled or recused."""
        return {(duel.judge, duel.pair) for duel in self.asked}.union(self.recused)

    def failed_duels(self) -> set[Duel]:
        """Duels that ended with no verdict. None counts as failed while any ballot is still in flight."""
        if self.in_flight:
            return set()
        answered = {(v.judge, frozenset((v.first, v.second))) for v in self.verdicts}
        return {duel for duel in self.asked if (duel.judge, duel.pair) not in answered}

    def working_judges(self) -> list[int]:
        failures = Counter(duel.judge for duel in self.failed_duels())
        heard = {verdict.judge for verdict in self.verdicts}
        return [judge for judge in self.judges if judge in heard or failures[judge] < FAILED_DUELS_LIMIT]
