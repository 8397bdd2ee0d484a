"""Axes for the inline SVG charts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, values: Sequence[float], ticks: int = 5) -> "Scale":
        """A range that holds the values and ends on round numbers."""
        low, high = min(values), max(values)
        rough = (high - low or abs(high) / 10 or 1) / ticks
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= rough)
        first = math.floor(low / step)
        return cls(first * step, max(math.ceil(high / step), first + 1) * step, step)

    @property
    def ticks(self) -> list[float]:
        return [self.low + self.step * index for index in range(round((self.high - self.low) / self.step) + 1)]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)
