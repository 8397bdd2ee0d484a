"""Count uses in windows of time. They are rows of the database, so limits hold across processes and restarts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Generic, TypeVar

from django.db import transaction
from django.utils import timezone

from opensolve.accounts.models import RateWindow

HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Limit:
    window: str  # the name of the row that counts
    most: int
    period: timedelta


AnyLimit = TypeVar("AnyLimit", bound=Limit)


@dataclass(frozen=True)
class Reached(Generic[AnyLimit]):
    limit: AnyLimit
    resets_at: datetime

    @property
    def seconds_left(self) -> int:
        return max(math.ceil((self.resets_at - timezone.now()).total_seconds()), 1)


@transaction.atomic
def count_each(uses: Sequence[list[AnyLimit]]) -> list[Reached[AnyLimit] | None]:
    """Count each use in turn under all its limits, or give the first that it has reached. That one is not counted."""
    now = timezone.now()
    windows = _lock({limit.window for limits in uses for limit in limits}, now)
    results = [_count(limits, windows, now) for limits in uses]
    RateWindow.objects.bulk_create(
        windows.values(), update_conflicts=True, unique_fields=["name"], update_fields=["count", "resets_at"]
    )
    return results


def _count(limits: list[AnyLimit], windows: dict[str, RateWindow], now: datetime) -> Reached[AnyLimit] | None:
    for limit in limits:
        window = windows[limit.window]
        if window.resets_at > now and window.count >= limit.most:
            return Reached(limit, window.resets_at)
    for limit in limits:
        window = windows[limit.window]
        if window.resets_at <= now:
            window.count, window.resets_at = 0, now + limit.period
        window.count += 1
    return None


def _lock(names: set[str], now: datetime) -> dict[str, RateWindow]:
    """Always in the same order, so that two requests cannot wait for each other. A new window has just run out."""
    new = {name: RateWindow(name=name, resets_at=now - HOUR) for name in sorted(names)}
    stored = RateWindow.objects.filter(pk__in=names)
    if stored.count() < len(names):
        RateWindow.objects.bulk_create(new.values(), ignore_conflicts=True)
        transaction.on_commit(RateWindow.objects.filter(resets_at__lt=now - 24 * HOUR).delete, robust=True)
    return new | {window.name: window for window in stored.select_for_update().order_by("pk")}
