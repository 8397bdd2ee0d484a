"""The duels that are aimed at what is still unknown about the winner."""

from itertools import combinations

from opensolve.ranking.duels import Duel, RoundState
from opensolve.ranking.posterior import fit_posterior

MAX_WAVES = 6


def later_wave(state: RoundState) -> list[Duel]:
    wave = 1 + max((duel.wave for duel in state.asked), default=1)
    judges = state.working_judges()
    if wave > MAX_WAVES or not state.verdicts:
        return []
    posterior = fit_posterior(state.answers, state.verdicts, state.prior, judges)
    best = posterior.chances_of_best()
    taken = {(duel.judge, duel.pair) for duel in state.asked}
    free = [
        (best[i] * best[j], Duel(judge, a, b, wave))
        for (i, a), (j, b) in combinations(enumerate(posterior.answers), 2)
        for judge in judges
        if (judge, frozenset((a, b))) not in taken
    ]
    if best.max() > 0.95:
        return []
    return [duel for _, duel in sorted(free, key=lambda item: -item[0])][: min(len(state.answers), state.duels_left)]
