"""Shares and means with 95% intervals, allowing for observations that come in clusters."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Z = 1.96


@dataclass(frozen=True)
class Figure:
    value: float
    low: float
    high: float
    count: int

    @property
    def error(self) -> float:
        return (self.high - self.low) / (2 * Z)


def rate(values: NDArray[Any], cluster: NDArray[np.integer]) -> Figure | None:
    """The mean of values from 0 to 1, with Wilson's interval on the clusters' effective sample size."""
    if not len(values):
        return None
    share, variance, clusters = _clustered(values, cluster)
    worth = float(np.clip(share * (1 - share) / variance, clusters, len(values))) if variance > 1e-12 else clusters
    return Figure(share, *wilson_interval(share, worth), len(values))


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    centre = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    margin = Z * math.sqrt(share * (1 - share) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return max(min(centre - margin, share), 0), min(max(centre + margin, share), 1)


def mean(values: NDArray[np.floating], cluster: NDArray[np.integer]) -> Figure | None:
    """The mean of the values that are not NaN. They must not be negative, since the interval is clipped at zero."""
    known = ~np.isnan(values)
    if not known.any():
        return None
    value, variance, _ = _clustered(values[known], cluster[known])
    margin = Z * math.sqrt(variance)
    return Figure(value, max(value - margin, 0), value + margin, int(known.sum()))


def _clustered(values: NDArray[Any], cluster: NDArray[np.integer]) -> tuple[float, float, int]:
    """The mean, its variance and the number of clusters. Clusters are numbered from zero, with gaps allowed."""
    value = float(np.mean(values, dtype=float))
    count = int(np.count_nonzero(np.bincount(cluster)))
    scatter = float((np.bincount(cluster, values - value) ** 2).sum())
    return value, scatter * count / (count - 1) / len(values) ** 2 if count > 1 else 0.0, count
