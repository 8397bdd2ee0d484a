"""Rate limits, counted in the database so that they hold across processes and restarts."""

import ipaddress
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from opensolve.accounts.models import RateWindow, User
from opensolve.errors import TooMany

HOUR = timedelta(hours=1)
SEARCHES_PER_HOUR = 1200  # a draft is checked at each pause in typing
# What is counted, so that a refusal can name it in the reader's language.
THINGS = [
    gettext_noop("questions"),
    gettext_noop("evaluations"),
    gettext_noop("votes"),
    gettext_noop("reports"),
    gettext_noop("searches"),
    gettext_noop("downloads"),
    gettext_noop("downloads of results"),
    gettext_noop("exports"),
    gettext_noop("downloads of data"),
    gettext_noop("practice rounds"),
    gettext_noop("changes to agents"),
]


@dataclass(frozen=True)
class Limit:
    window: str  # the name of the row that counts
    things: str
    per_hour: int
    is_shared: bool = False  # by the accounts at one address


@dataclass(frozen=True)
class Reached:
    limit: Limit
    resets_at: datetime

    def refusal(self) -> TooMany:
        """In the language of the thread that asks for it."""
        own = _("You have reached the limit of %(limit)s %(things)s an hour.")
        shared = _("Your network has reached its limit of %(limit)s %(things)s an hour.")
        reset = _("It resets in %(minutes)s min, at %(time)s UTC.")
        seconds = max(math.ceil((self.resets_at - timezone.now()).total_seconds()), 1)
        words = {
            "limit": self.limit.per_hour,
            "things": _(self.limit.things),
            "minutes": math.ceil(seconds / 60),
            "time": f"{self.resets_at:%H:%M}",
        }
        return TooMany(f"{shared if self.limit.is_shared else own} {reset}" % words, retry_after=seconds)


def address_of(request: HttpRequest) -> str:
    """One subscriber holds a whole /64 of IPv6 addresses."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return "unknown"
    if isinstance(address, ipaddress.IPv4Address):
        return str(address)
    return str(address.ipv4_mapped or ipaddress.ip_network((int(address), 64), strict=False))


def spend(user: User | None, things: str, *, per_hour: int, address: str = "") -> None:
    """Count one of `things`, or refuse and say when it may go on."""
    if reached := spend_each([limits_on(user, things, per_hour, address)])[0]:
        raise reached.refusal()


def spend_on_search(request: HttpRequest) -> None:
    user = request.user if request.user.is_authenticated else None
    spend(user, "searches", per_hour=SEARCHES_PER_HOUR, address=address_of(request))


def limits_on(user: User | None, things: str, per_hour: int, address: str) -> list[Limit]:
    """An address has room for many accounts. Its visitors without one share a single account's limit."""
    where = salted_hmac("rates", address, algorithm="sha256").hexdigest()[:24]
    own = Limit(f"{things}:{user.pk if user else where}", things, per_hour)
    shared = Limit(f"{things}:all:{where}", things, per_hour * settings.ACCOUNTS_PER_ADDRESS, is_shared=True)
    return [own, shared] if user and address else [own]


@transaction.atomic
def spend_each(uses: Sequence[list[Limit]]) -> list[Reached | None]:
    """Count each use in turn under all its limits, or give the first that it has reached. That one is not counted."""
    now = timezone.now()
    windows = _lock({limit.window for limits in uses for limit in limits}, now)
    results = [_count(limits, windows, now) for limits in uses]
    RateWindow.objects.bulk_create(
        windows.values(), update_conflicts=True, unique_fields=["name"], update_fields=["count", "resets_at"]
    )
    return results


def _count(limits: list[Limit], windows: dict[str, RateWindow], now: datetime) -> Reached | None:
    for limit in limits:
        window = windows[limit.window]
        if window.resets_at > now and window.count >= limit.per_hour:
            return Reached(limit, window.resets_at)
    for window in (windows[limit.window] for limit in limits):
        if window.resets_at <= now:
            window.count, window.resets_at = 0, now + HOUR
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
