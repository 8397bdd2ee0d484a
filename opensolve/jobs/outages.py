"""Let a job keep what it has paid for while the database is away."""

import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError, connection

from opensolve import turns
from opensolve.jobs.queue import accepting

OUTAGES = (OperationalError, InterfaceError)
PATIENCE_SECONDS = 600
PAUSE_SECONDS = 0.5


def persist(write: Callable[[], None]) -> None:
    """Try until it works, or the worker stops. `write` must be safe to repeat: a commit's receipt can be lost."""
    latest = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return write()
        except OUTAGES:
            if time.monotonic() > latest or not accepting.is_set():
                raise
        connection.close()
        turns.pause(PAUSE_SECONDS)
