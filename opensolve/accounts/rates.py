"""Rate limits, counted in the database so that they hold across processes and restarts."""

import ipaddress
import math
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F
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
    """Count one of `things`, or refuse and say when it may go on. What is refused is not counted.

    An address has room for many accounts. Its visitors without one share a single account's limit.
    """
    where = salted_hmac("rates", address, algorithm="sha256").hexdigest()[:24]
    with transaction.atomic():
        own = _("You have reached the limit of %(limit)s %(things)s an hour.")
        _count(f"{things}:{user.pk if user else where}", things, per_hour, own)
        if user and address:
            shared = _("Your network has reached its limit of %(limit)s %(things)s an hour.")
            _count(f"{things}:all:{where}", things, per_hour * settings.ACCOUNTS_PER_ADDRESS, shared)


def spend_on_search(request: HttpRequest) -> None:
    user = request.user if request.user.is_authenticated else None
    spend(user, "searches", per_hour=SEARCHES_PER_HOUR, address=address_of(request))


def _count(name: str, things: str, limit: int, message: str) -> None:
    now, row = timezone.now(), RateWindow.objects.filter(pk=name)
    if row.filter(count__lt=limit, resets_at__gt=now).update(count=F("count") + 1):
        return
    if RateWindow.objects.get_or_create(name=name, defaults={"resets_at": now + HOUR})[1]:
        transaction.on_commit(RateWindow.objects.filter(resets_at__lt=now - 24 * HOUR).delete, robust=True)
    row.filter(resets_at__lte=now).update(count=0, resets_at=now + HOUR)
    if not row.filter(count__lt=limit).update(count=F("count") + 1):
        resets_at = row.get().resets_at
        seconds = math.ceil((resets_at - now).total_seconds())
        reset = _("It resets in %(minutes)s min, at %(time)s UTC.")
        words = {"limit": limit, "things": _(things), "minutes": math.ceil(seconds / 60), "time": f"{resets_at:%H:%M}"}
        raise TooMany(f"{message} {reset}" % words, retry_after=seconds)
