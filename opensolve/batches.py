"""Let requests and jobs that arrive together share their queries, and one commit.

A query for fifty rows costs little more than a query for one. A batch is whoever arrived while the one before it ran,
and whoever follows close behind. A request that is alone waits a millisecond.
"""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from typing import Generic, TypeVar

from django.db import connection

Item = TypeVar("Item")
Result = TypeVar("Result")

logger = logging.getLogger(__name__)
PAUSE_SECONDS, MOST_PAUSES = 0.001, 10


class Batched(Generic[Item, Result]):
    """Turns a function of many items into one that each thread calls with its own.

    `work` gives a result for each item, in order, and runs in the thread of the batch's first caller. If it raises,
    it must be safe to run again: each item is then tried alone, so that a fault reaches only the caller it belongs to.
    """

    def __init__(self, work: Callable[[Sequence[Item]], Sequence[Result]]) -> None:
        self._work = work
        self._waiting: list[tuple[Item, Future[Result]]] = []
        self._joining, self._running = threading.Lock(), threading.Lock()

    def __call__(self, item: Item) -> Result:
        if connection.in_atomic_block:  # whose rows no other thread can see, and whose rollback is its own
            return self._work([item])[0]
        result: Future[Result] = Future()
        with self._joining:
            self._waiting.append((item, result))
            is_first = len(self._waiting) == 1
        try:
            if not is_first or self._running.locked():
                connection.close()  # the thread that this one waits for may need it from the pool
        finally:
            if is_first:
                self._run()
        try:
            return result.result()
        except CancelledError:
            return self._work([item])[0]

    def _run(self) -> None:
        with self._running:
            try:
                self._gather()
            finally:  # even after Ctrl-C, or those who have joined would wait for ever
                self._serve()

    def _gather(self) -> None:
        """Threads that left one step together reach the next in turns. Without a pause, the first would go alone."""
        for _ in range(MOST_PAUSES):
            seen = len(self._waiting)
            time.sleep(PAUSE_SECONDS)
            if len(self._waiting) == seen:
                return

    def _serve(self) -> None:
        with self._joining:
            batch, self._waiting = self._waiting, []
        try:
            for (_, result), value in zip(batch, self._work([item for item, _ in batch]), strict=True):
                result.set_result(value)
        except Exception as error:
            if len(batch) == 1:
                raise
            logger.warning("A batch failed with %s, and its items are tried one by one.", type(error).__name__)
        finally:
            for _, result in batch:
                result.cancel()  # unless it is set
