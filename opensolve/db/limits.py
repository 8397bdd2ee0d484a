"""Keep a burst of long transactions from taking every database connection, only to wait for one another's locks."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection


class Gate:
    """It lets `width` threads of this process in at once. The others wait with no connection."""

    def __init__(self, width: int) -> None:
        self._room = threading.Semaphore(width)

    @contextmanager
    def passing(self) -> Iterator[None]:
        if connection.in_atomic_block:  # those inside may be waiting for its locks
            yield
            return
        if not self._room.acquire(blocking=False):
            connection.close()
            self._room.acquire()
        try:
            yield
        finally:
            self._room.release()
