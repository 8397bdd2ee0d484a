"""Detect voters whose record is very unlike an honest reader's. A sign only prompts a moderator to look."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

LEAST_VOTES = 20
HASTY_SECONDS = 2
UNLIKELY = 1e-4  # every voter is tested after every refit, so the threshold is strict


@dataclass(frozen=True, eq=False)
class Record:
    """One entry for each of a person's votes."""

    first: NDArray[np.integer]  # the agents, in the order shown
    second: NDArray[np.integer]
    score: NDArray[np.floating]  # the share given to the first
    jury: NDArray[np.floating]  # the jury's chance that the first is better; NaN where it has no view
    at: NDArray[np.floating]  # seconds


def unusual_signs(record: Record) -> list[str]:
    if len(record.score) < LEAST_VOTES:
        return []
    signs = []
    if (gap := float(np.median(np.diff(np.sort(record.at))))) < HASTY_SECONDS:
        signs.append(f"Usually takes {gap:.1f} s over a vote.")
    decisive, for_first = record.score != 0.5, record.score > 0.5
    for side, picked in (("first", for_first), ("second", ~for_first)):
        if _nearly_always(picked[decisive], 0.5, 0.85):
            signs.append(f"Picks the answer shown {side} in {_share(picked[decisive])} votes.")
    compared = decisive & (np.abs(record.jury - 0.5) > 0)
    against = (for_first != (record.jury > 0.5))[compared]
    if _nearly_always(against, 0.5, 0.7):
        signs.append(f"Goes against the jury in {_share(against)} votes.")
    for agent in np.union1d(record.first, record.second):
        is_first = record.first == agent
        met = decisive & (is_first != (record.second == agent))
        backed = (for_first == is_first)[met]
        deserved = np.nan_to_num(np.where(is_first, record.jury, 1 - record.jury)[met], nan=0.5)
        for verb, did, chance in (("Backs", backed, deserved), ("Votes against", ~backed, 1 - deserved)):
            # People disagree with a jury more than its odds predict, so only a gap of over 0.2 counts.
            if met.any() and _nearly_always(did, min(float(chance.mean()) + 0.2, 1), 0.9):
                signs.append(f"{verb} one agent in {_share(did)} votes, where the jury would in {chance.sum():.0f}.")
    return signs


def _nearly_always(did: NDArray[np.bool_], chance: float, least: float) -> bool:
    """Whether `did` holds at least `least` of the time, and significantly more often than `chance`."""
    times, misses = len(did), int((~did).sum())
    return times > 0 and did.mean() >= least and bool(bdtr(misses, times, 1 - chance) < UNLIKELY)


def _share(did: NDArray[np.bool_]) -> str:
    return f"{did.sum()} of {len(did)}"
