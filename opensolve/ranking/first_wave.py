"""Schedule the first wave. Its duels do not depend on any verdict, so leaderboards can use them without bias."""

from collections import Counter
from collections.abc import Sequence

from opensolve.ranking.duels import Duel, RoundState


def pairs_at(answers: Sequence[int], distance: int) -> list[tuple[int, int]]:
    """The pairs that sit `distance` apart on a ring. Alternate pairs come first, to cover every answer early."""
    count = len(answers)
    starts = range(count // 2 if 2 * distance == count else count)
    return [(answers[i], answers[(i + distance) % count]) for i in sorted(starts, key=lambda i: i // distance % 2)]


def planned_pairs(state: RoundState) -> list[tuple[int, int]]:
    """One pair per duel, most needed first. Any prefix that includes the ring connects all the answers."""
    if state.mode == "full":
        distances = range(1, len(state.answers) // 2 + 1)
        return [pair for distance in distances for pair in pairs_at(state.answers, distance)] * len(state.judges)
    ring = pairs_at(state.answers, 1)
    # A small ring is repeated until there is a duel for every judge.
    return (ring * len(state.judges))[: max(len(ring), len(state.judges))]


def first_wave(state: RoundState) -> list[Duel]:
    """The planned duels that have not been scheduled and whose answers are ready.

    The plan is recomputed from the surviving answers, so the ring skips an answer that failed, and a pair whose judge
    failed goes to another judge.
    """
    failed = state.failed_duels()
    failures = Counter(duel.judge for duel in failed)
    # If every judge has failed, nothing is retried. New pairs are still tried, since one answer may be the cause.
    working = state.working_judges()
    judges = working or state.judges
    covered = Counter(duel.pair for duel in state.asked if duel not in failed or not working)
    taken = state.taken()
    load = Counter(duel.judge for duel in state.asked)
    seen = Counter((duel.judge, answer) for duel in state.asked for answer in duel.pair)

    duels: list[Duel] = []
    room = state.duels_left
    for a, b in planned_pairs(state):
        pair = frozenset((a, b))
        if covered[pair]:
            covered[pair] -= 1
            continue
        free = [judge for judge in judges if (judge, pair) not in taken]
        if not free or not room:
            continue
        judge = min(free, key=lambda j: (failures[j], load[j], seen[j, a] + seen[j, b]))
        taken.add((judge, pair))
        # A pair that is still waiting for an answer reserves its calls, or fast answers would use up the budget.
        room -= 1
        if a in state.ready and b in state.ready:
            load[judge] += 1
            seen.update([(judge, a), (judge, b)])
            duels.append(Duel(judge, a, b, wave=1))
    return duels
