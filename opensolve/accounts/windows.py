"""Count uses in windows of time. They are rows of the database, so limits hold across processes and restarts."""

import math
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
def count_use(limits: list[AnyLimit]) -> Reached[AnyLimit] | None:
    """Count one use under all the limits, or return the first limit that has been reached, and count nothing."""
    now = timezone.now()
    windows = _lock({limit.window for limit in limits}, now)
    for limit in limits:
        window = windows[limit.window]
        if window.resets_at > now and window.count >= limit.most:
            return Reached(limit, window.resets_at)
    for limit in limits:
        window = windows[limit.window]
        if window.resets_at <= now:
            window.count, window.resets_at = 0, now + limit.period
        window.count += 1
        window.save()
    return None


def _lock(names: set[str], now: datetime) -> dict[str, RateWindow]:
    """Always in the same order, so that two requests cannot wait for each other. A new window starts out expired."""
    new = {name: RateWindow(name=name, resets_at=now - HOUR) for name in sorted(names)}
    stored = RateWindow.objects.filter(pk__in=names)
    if stored.count() < len(names):
        RateWindow.objects.bulk_create(new.values(), ignore_conflicts=True)
        transaction.on_commit(RateWindow.objects.filter(resets_at__lt=now - 24 * HOUR).delete, robust=True)
    return new | {window.name: window for window in stored.select_for_update().order_by("pk")}
