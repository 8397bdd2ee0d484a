"""Decide which judge compares which answers next."""

from opensolve.ranking.duels import Duel, RoundState
from opensolve.ranking.first_wave import first_wave
from opensolve.ranking.later_waves import later_wave

__all__ = ["Duel", "RoundState", "schedule"]


def schedule(state: RoundState) -> list[Duel]:
    """The new duels to run. Call this after every answer, and whenever no ballot is in flight.

    Once every answer is ready and no ballot is in flight, an empty list means that judging is over.
    """
    if len(state.answers) < 2 or not state.duels_left:
        return []
    if all(duel.wave == 1 for duel in state.asked) and (duels := first_wave(state)):
        return duels
    if state.mode == "full" or state.in_flight or any(answer not in state.ready for answer in state.answers):
        return []
    return later_wave(state)
