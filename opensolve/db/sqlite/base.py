"""Django's SQLite backend, adapted for a process with many threads.

Writers queue on a lock. SQLite alone makes them sleep and retry, so its lock is often free while some starve. Closed
connections can be pooled for the next thread, since opening one costs as much as several queries.
"""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

from django.db import OperationalError
from django.db.backends.sqlite3 import base, features

MOST_IDLE = 16


class Writers:
    """The write lock for one database file."""

    def __init__(self) -> None:
        self._lock, self._releases = threading.Lock(), 0

    def wait(self, seconds: float) -> None:
        """Acquire the lock. The wait times out only if a single writer holds the lock for all of `seconds`."""
        seen = self._releases
        while not self._lock.acquire(timeout=seconds):
            if seen == self._releases:
                raise OperationalError("database is locked")
            seen = self._releases

    def leave(self) -> None:
        self._releases += 1
        self._lock.release()


_writers: dict[str, Writers] = {}  # by file
_idle: defaultdict[str, list[sqlite3.Connection]] = defaultdict(list)
_keeping = threading.Event()


@contextmanager
def pooling_connections() -> Iterator[None]:
    _keeping.set()
    try:
        yield
    finally:
        _keeping.clear()
        close_idle()


def close_idle() -> None:
    """Close the pool. SQLite empties its write-ahead log, which may hold erased text, when all connections close."""
    for connections in list(_idle.values()):
        with suppress(IndexError):
            while True:
                connections.pop().close()


class Features(features.DatabaseFeatures):
    minimum_database_version = (3, 35)  # an insert must return its ids


class DatabaseWrapper(base.DatabaseWrapper):
    features_class = Features

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._holds_lock = False
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()
        self.execute_wrappers.append(self._execute_locked)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self._file = str(conn_params["database"])
        self._writers = _writers.setdefault(self._file, Writers())
        try:
            return _idle[self._file].pop()
        except IndexError:
            return super().get_new_connection(conn_params)

    def create_cursor(self, name: str | None = None) -> Any:
        self._cursors.add(cursor := super().create_cursor(name))
        return cursor

    def _execute_locked(self, execute: Any, sql: str, *arguments: Any) -> Any:
        if not self._holds_lock and sql.startswith(("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")):
            self._writers.wait(self.settings_dict["OPTIONS"]["timeout"])
            self._holds_lock = True
        try:
            return execute(sql, *arguments)
        finally:
            self._release_lock()

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]
        self._release_lock()

    def _rollback(self) -> None:
        super()._rollback()  # type: ignore[misc]
        self._release_lock()

    def _close(self) -> None:
        try:
            self.connection.rollback()
        finally:
            self._release_lock(regardless=True)
        while self._cursors:  # a half-read cursor would keep the next thread on an old snapshot
            self._cursors.pop().close()
        if _keeping.is_set() and len(_idle[self._file]) < MOST_IDLE and not self.in_atomic_block:
            _idle[self._file].append(self.connection)
        else:
            self.connection.close()

    def _release_lock(self, *, regardless: bool = False) -> None:
        if self._holds_lock and (regardless or not self.connection.in_transaction):
            self._holds_lock = False
            self._writers.leave()
