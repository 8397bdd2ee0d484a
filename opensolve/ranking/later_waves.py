"""Schedule the adaptive waves, whose duels are chosen to reduce the uncertainty about the winner."""

import math
from dataclasses import replace
from itertools import combinations, pairwise
from statistics import NormalDist

import numpy as np

from opensolve.ranking.duels import Duel, RoundState
from opensolve.ranking.logistic import Floats, sigmoid
from opensolve.ranking.posterior import Posterior, fit_posterior
from opensolve.ranking.round import SURE

# Each wave costs one judge's latency.
MAX_WAVES = 8
DUELS_PER_ANSWER = 0.7
DUELS_PER_PAIR = 0.2
MIN_DUELS = 3
# Judging stops when all the remaining duels together would add less than this to the chance of naming the best.
WORTH_ASKING = 0.003
# A judge whose ballots weigh less than this share of the heaviest is not worth a call once the first wave is over.
NEGLIGIBLE_WEIGHT = 0.1


def later_wave(state: RoundState) -> list[Duel]:
    wave = 1 + max((duel.wave for duel in state.asked), default=1)
    if wave > MAX_WAVES or not state.verdicts:
        return []
    state = without_weightless_judges(state)
    judges = state.working_judges()
    posterior = fit_posterior(state.answers, state.verdicts, state.prior, judges)
    taken = state.taken()
    pairs = combinations(posterior.answers, 2)
    free = [Duel(j, a, b, wave) for a, b in pairs for j in judges if (j, frozenset((a, b))) not in taken]
    if not free:
        return []
    duels = aimed_at_winner(state, posterior, free)
    if unanimous(state):
        duels += between_neighbours(state, posterior, free, duels)
    return duels[: state.duels_left]


def without_weightless_judges(state: RoundState) -> RoundState:
    limit = NEGLIGIBLE_WEIGHT * max(verdict.weight for verdict in state.verdicts)
    dropped = {v.judge for v in state.verdicts} - {v.judge for v in state.verdicts if v.weight > limit}
    return replace(
        state,
        judges=[judge for judge in state.judges if judge not in dropped],
        verdicts=[verdict for verdict in state.verdicts if verdict.judge not in dropped],
    )


def aimed_at_winner(state: RoundState, posterior: Posterior, free: list[Duel]) -> list[Duel]:
    """The duels that most narrow the leader's margins over its close rivals, if that can still change the leader."""
    gaps, information = expected_evidence(state, posterior, free)
    answers = np.eye(len(posterior.answers), posterior.terms.size)
    leader = posterior.quality.argmax()
    leads = answers[leader] - np.delete(answers, leader, axis=0)
    lead, variance = leads @ posterior.mean, ((leads @ posterior.covariance) * leads).sum(axis=1)

    final_precision = np.linalg.inv(posterior.covariance) + (gaps.T * information) @ gaps
    final_variance = (np.linalg.solve(final_precision, leads.T).T * leads).sum(axis=1)
    if sum(map(gain_from_finishing, lead, variance, final_variance)) < WORTH_ASKING:
        return []

    closeness = np.exp(-(lead**2) / (2 * variance)) / variance
    # Row c is the covariance of duel c's gap with every term. Each pick updates it as if that duel had been judged.
    reach = gaps @ posterior.covariance
    chosen: list[int] = []
    for _ in range(min(wave_size(len(posterior.answers)), len(free))):
        gain = information / (1 + information * (reach * gaps).sum(axis=1))
        value = gain * ((reach @ leads.T) ** 2 @ closeness)
        value[chosen] = -1
        chosen.append(pick := int(value.argmax()))
        reach = reach - gain[pick] * np.outer(reach @ gaps[pick], reach[pick])
    return [free[pick] for pick in chosen]


def wave_size(answers: int) -> int:
    """A large round's waves grow with its number of pairs, or it would run out of waves before finding a winner."""
    return max(MIN_DUELS, round(DUELS_PER_ANSWER * answers), round(DUELS_PER_PAIR * math.comb(answers, 2)))


def expected_evidence(state: RoundState, posterior: Posterior, duels: list[Duel]) -> tuple[Floats, Floats]:
    """Each duel's design row, and the Fisher information of its two ballots, which position bias reduces."""
    answer_at = {answer: index for index, answer in enumerate(posterior.answers)}
    judge, a, b = np.array([(posterior.judges.index(d.judge), answer_at[d.a], answer_at[d.b]) for d in duels]).T
    gaps = posterior.terms.gaps(judge, a, b)
    gap, lean = gaps @ posterior.mean, posterior.mean[posterior.terms.lean(judge)]
    chances = sigmoid(np.array([lean + gap, lean - gap]))
    weight = {verdict.judge: verdict.weight for verdict in state.verdicts}
    weights = np.array([weight.get(duel.judge, 1.0) for duel in duels])
    return gaps, weights * (chances * (1 - chances)).sum(axis=0)


def gain_from_finishing(lead: float, variance: float, final_variance: float) -> float:
    """Roughly how much the chance of naming the better of two answers would rise if every duel were asked."""
    movement = math.sqrt(max(variance - final_variance, 1e-12))
    normal = NormalDist()
    expected_reversal = movement * normal.pdf(lead / movement) - lead * normal.cdf(-lead / movement)
    return 2 * normal.pdf(0) * expected_reversal / math.sqrt(final_variance)


def winners_and_losers(state: RoundState) -> set[tuple[int, int]]:
    return {(v.first, v.second) if v.score > 0.5 else (v.second, v.first) for v in state.verdicts}


def unanimous(state: RoundState) -> bool:
    """Whether every ballot so far names a winner, and no pair has had two different ones."""
    wins = winners_and_losers(state)
    return all(v.score != 0.5 for v in state.verdicts) and not any((b, a) in wins for a, b in wins)


def between_neighbours(state: RoundState, posterior: Posterior, free: list[Duel], chosen: list[Duel]) -> list[Duel]:
    """Duels between neighbours whose order no ballot confirms, and against a leader that is still uncertain.

    While the jury is unanimous one duel settles a pair, so a few more calls give the complete order.
    """
    wins = winners_and_losers(state)
    order = [posterior.answers[index] for index in np.argsort(-posterior.quality)]
    wanted = [{a, b} for a, b in pairwise(order) if (a, b) not in wins]
    if posterior.chances_of_best().max() < SURE:
        wanted += [{order[0], rival} for rival in order[1:]]
    duels: list[Duel] = []
    for pair in wanted:
        if all(duel.pair != pair for duel in chosen + duels):
            handed_out = [duel.judge for duel in (*state.asked, *chosen, *duels)]
            options = [duel for duel in free if duel.pair == pair]
            duels += sorted(options, key=lambda duel: handed_out.count(duel.judge))[:1]
    return duels
