"""Changing an account's credentials needs a recent sign-in, so that a borrowed session cannot take it over."""

import time
from typing import Any

from django.http import HttpRequest

RECENT_SECONDS = 600


def note_sign_in(request: HttpRequest, **signal: Any) -> None:
    request.session["signed_in_at"] = time.time()


def signed_in_recently(request: HttpRequest) -> bool:
    return bool(time.time() - request.session.get("signed_in_at", 0) < RECENT_SECONDS)
