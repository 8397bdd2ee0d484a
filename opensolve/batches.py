"""Let requests and jobs that arrive together share their queries, and one commit.

A query for fifty rows costs little more than a query for one. A batch is whoever arrived while the one before it ran.
Jobs that take turns in one thread arrive as one.
"""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, Future
from typing import Generic, TypeVar

from django.db import connection

from opensolve import turns

Item = TypeVar("Item")
Key = TypeVar("Key")
Result = TypeVar("Result")

logger = logging.getLogger(__name__)


class Batched(Generic[Item, Result]):
    """Turns a function of many items into one that each caller calls with its own.

    `work` gives a result for each item, in order, and runs in the thread of the batch's first caller. If it raises,
    it must be safe to run again: each item is then tried alone, so that a fault reaches only the caller it belongs to.
    """

    def __init__(self, work: Callable[[Sequence[Item]], Sequence[Result]]) -> None:
        self._work = work
        self._waiting: list[tuple[list[Item], Future[list[Result]]]] = []  # by thread
        self._joining, self._running = threading.Lock(), threading.Lock()

    def __call__(self, item: Item) -> Result:
        # No other thread can see a transaction's rows, and its rollback is its own.
        shared = [] if connection.in_atomic_block else turns.together(self._join, item)
        return (shared or self._work([item]))[0]

    def _join(self, items: list[Item]) -> list[list[Result]]:
        """For each item its result, or nothing if the batch failed."""
        results: Future[list[Result]] = Future()
        with self._joining:
            is_first = not self._waiting
            self._waiting.append((items, results))
        try:
            if not is_first or self._running.locked():
                connection.close()  # the thread that this one waits for may need it from the pool
        finally:
            if is_first:
                with self._running:
                    self._serve()
        try:
            return [[result] for result in results.result()]
        except CancelledError:
            return [[] for _ in items]

    def _serve(self) -> None:
        with self._joining:
            batch, self._waiting = self._waiting, []
        items = [item for own, _ in batch for item in own]
        try:
            found = iter(self._work(items))
            for own, results in batch:
                results.set_result([next(found) for _ in own])
        except Exception as error:
            if len(items) == 1:
                raise
            logger.warning("A batch failed with %s, and its items are tried one by one.", type(error).__name__)
        finally:
            for _, results in batch:
                results.cancel()  # unless they are set


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
