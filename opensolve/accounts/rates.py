"""Rate limits, counted in the database so that they hold across processes and restarts."""

import math
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from opensolve.accounts.models import RateWindow, User
from opensolve.errors import TooMany

HOUR = timedelta(hours=1)


def spend(user: User, things: str, *, per_hour: int) -> None:
    """Count one of `things` against the account, or refuse and say when it may go on."""
    now = timezone.now()
    window, _ = RateWindow.objects.get_or_create(name=f"{things}:{user.pk}", defaults={"resets_at": now + HOUR})
    row = RateWindow.objects.filter(pk=window.pk)
    row.filter(resets_at__lte=now).update(count=0, resets_at=now + HOUR)
    if not row.filter(count__lt=per_hour).update(count=F("count") + 1):
        resets_at = row.get().resets_at
        seconds = math.ceil((resets_at - now).total_seconds())
        raise TooMany(
            f"You have reached the limit of {per_hour} {things} an hour. "
            f"It resets in {math.ceil(seconds / 60)} min, at {resets_at:%H:%M} UTC.",
            retry_after=seconds,
        )
