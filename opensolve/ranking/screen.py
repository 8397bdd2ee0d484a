"""Let one cheap judge eliminate the clearly poor answers before the jury sees them."""

from collections.abc import Sequence

from opensolve.ranking.duels import CALLS_PER_DUEL, Duel
from opensolve.ranking.first_wave import pairs_at
from opensolve.ranking.round import Verdict, rank_answers

KEEP_AT_LEAST = 3
POOR_BELOW_P_BEST = 0.03


def screening_duels(answers: Sequence[int], judge: int, calls_left: int) -> list[Duel]:
    """Each answer against its four neighbours on a ring, within `calls_left`. Empty if all would be kept."""
    if len(answers) <= KEEP_AT_LEAST:
        return []
    pairs = pairs_at(answers, 1) + pairs_at(answers, 2)
    return [Duel(judge, a, b, wave=1) for a, b in pairs[: max(calls_left, 0) // CALLS_PER_DUEL]]


def clearly_poor(answers: Sequence[int], verdicts: Sequence[Verdict]) -> list[int]:
    """The answers with almost no chance of being best, by the screening judge's verdicts alone and with no prior."""
    places = rank_answers(answers, verdicts)
    return [
        place.answer
        for place in places[KEEP_AT_LEAST:]
        # Among many answers even an average one has little chance, so it must also rank below first.
        if place.p_best < POOR_BELOW_P_BEST and place.rank > 1
    ]
