"""Rate limits on guessing passwords, signing up and sending mail.

There are tight limits per account or mailbox, and loose ones per network address, which many people may share. An
attempt that one limit refuses counts against no other, so someone who keeps trying does not block anyone else.
"""

import math
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import ngettext

from opensolve.accounts.models import RateWindow, User
from opensolve.accounts.rates import address_of
from opensolve.accounts.windows import HOUR, Limit, count_use
from opensolve.errors import TooMany

QUARTER_HOUR = timedelta(minutes=15)
FAILURES_PER_NETWORK = 300
SIGN_UPS_PER_NETWORK = 100
MAILS_PER_NETWORK = 200
KNOWN_FOR = timedelta(days=180)
_KNOWN_COOKIE = "known_browser"
_PREFIX = "throttle:"


class Throttled(TooMany):
    def __init__(self, seconds: int) -> None:
        minutes = math.ceil(seconds / 60)
        wait = ngettext("Try again in %(minutes)d minute.", "Try again in %(minutes)d minutes.", minutes)
        super().__init__(wait % {"minutes": minutes}, retry_after=seconds)


def on_password(request: HttpRequest, login: str) -> list[Limit]:
    """Limits on failed sign-ins. A known browser has its own, so that strangers cannot lock the owner out."""
    user = (
        User.objects.filter(username__iexact=login).first()
        or User.objects.filter(emailaddress__email__iexact=login, emailaddress__verified=True).first()
    )
    if user and (user == request.user or _is_known(request, user)):
        return [_failures(f"known {user.pk}")]
    return [
        _failures(f"user {user.pk}" if user else f"name {login.lower()}"),
        _limit(f"failures from {address_of(request)}", FAILURES_PER_NETWORK, QUARTER_HOUR),
    ]


def on_sign_up(request: HttpRequest) -> list[Limit]:
    return [_limit(f"sign-ups from {address_of(request)}", SIGN_UPS_PER_NETWORK, HOUR)]


def on_mail(request: HttpRequest, kind: str, recipient: str) -> list[Limit]:
    limits = [_limit(f"{kind} to {recipient.lower()}", 5, HOUR)]
    if request.user.is_authenticated:
        limits.append(_limit(f"mail by {request.user.pk}", 10, HOUR))
    return [*limits, _limit(f"mail from {address_of(request)}", MAILS_PER_NETWORK, HOUR)]


def count(limits: list[Limit]) -> None:
    """Count an attempt before it is made, so that concurrent attempts cannot exceed a limit."""
    RateWindow.objects.filter(name__startswith=_PREFIX, resets_at__lte=timezone.now()).delete()
    with transaction.atomic():  # a refusal rolls back, so made-up names leave no rows
        if reached := count_use(limits):
            raise Throttled(reached.seconds_left)


def take_back(limits: list[Limit]) -> None:
    for limit in limits:
        RateWindow.objects.filter(name=limit.window, count__gt=0).update(count=F("count") - 1)


def reset_failures(user: User, **signal: Any) -> None:
    RateWindow.objects.filter(name__in=[_failures(f"{kind} {user.pk}").window for kind in ("user", "known")]).delete()


def remember_browser(response: HttpResponse, user: User) -> None:
    response.set_signed_cookie(
        _KNOWN_COOKIE,
        str(user.pk),
        max_age=KNOWN_FOR,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _is_known(request: HttpRequest, user: User) -> bool:
    return request.get_signed_cookie(_KNOWN_COOKIE, default=None, max_age=KNOWN_FOR) == str(user.pk)


def _failures(account: str) -> Limit:
    return _limit(f"failures of {account}", 5, QUARTER_HOUR)


def _limit(subject: str, most: int, period: timedelta) -> Limit:
    """The subject is hashed, because it may be an address, or a password typed into the wrong field."""
    return Limit(_PREFIX + salted_hmac("throttle", subject, algorithm="sha256").hexdigest(), most, period)
