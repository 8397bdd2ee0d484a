"""Let functions that began together take turns in one thread, each until it has to wait.

A round's ballots are many short steps with waits between them. A thread for each spends more on waking than on working,
and they reach each step one by one. Here they reach it together, and it runs once for all.

They share the thread's database connection, so none may wait inside a transaction. Outside `take`, the functions below
simply block.
"""

import contextvars
import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent import futures
from concurrent.futures import Future
from typing import Any, TypeVar, cast

from greenlet import getcurrent, greenlet

Item = TypeVar("Item")
Result = TypeVar("Result")
Step = Callable[[list[Item]], Sequence[Result]]  # it gives a result for each item

STOP_CHECK_SECONDS = 0.1
NEVER = threading.Event()

_local = threading.local()


def take(works: Iterable[Callable[[], None]], *, when_idle: Callable[[], None] = lambda: None) -> None:
    """Run them all to their ends, and then raise the first exception, if there was one."""
    crew = _local.crew = _Crew()
    try:
        for work in works:
            crew.add(work)
        crew.run(when_idle)
    finally:
        del _local.crew


def later(seconds: float, work: Callable[[], None]) -> None:
    """Have `take` run this too, after a wait. Elsewhere it is run at once."""
    if crew := getattr(_local, "crew", None):
        crew.add(work, seconds)
    else:
        work()


def together(step: Step[Item, Result], item: Item) -> Result:
    """Have `step` run once, for this item and for those of all the others who can get here without waiting."""
    if isinstance(member := getcurrent(), _Member):
        return member.crew.join(step, member, item)
    return step([item])[0]


def wait(future: Future[Any], seconds: float) -> bool:
    """Whether the future is done, as soon as it is, or after `seconds`."""
    if isinstance(member := getcurrent(), _Member):
        member.crew.sleep(member, seconds, future)
    else:
        futures.wait([future], min(seconds, threading.TIMEOUT_MAX))
    return future.done()


def result(future: Future[Result]) -> Result:
    wait(future, math.inf)
    return future.result()


def pause(seconds: float, stop: threading.Event = NEVER) -> bool:
    """As `stop.wait(seconds)`."""
    if not isinstance(member := getcurrent(), _Member):
        return stop.wait(seconds)
    until = time.monotonic() + seconds
    while not stop.is_set() and (left := until - time.monotonic()) > 0:
        member.crew.sleep(member, min(left, STOP_CHECK_SECONDS), None)
    return stop.is_set()


class _Member(greenlet):
    crew: "_Crew"
    outcome: Any = None  # of the step that it last waited at


class _Gathering:
    """Those who wait at one step. It runs in the context of the first, for the sake of what it logs."""

    def __init__(self) -> None:
        self.context = contextvars.copy_context()
        self.items: dict[_Member, Any] = {}


class _Crew:
    def __init__(self) -> None:
        self._home = getcurrent()
        self._ready: list[_Member] = []
        self._steps: dict[Step[Any, Any], _Gathering] = {}
        self._asleep: dict[_Member, tuple[float, Future[Any] | None]] = {}
        self._watched: set[Future[Any]] = set()
        self._done: set[Future[Any]] = set()  # other threads add to it
        self._news = threading.Event()
        self._faults: list[BaseException] = []

    def add(self, work: Callable[[], None], delay: float = 0) -> None:
        member = _Member(work, parent=self._home)
        member.crew = self
        self._asleep[member] = time.monotonic() + delay, None

    def run(self, when_idle: Callable[[], None]) -> None:
        while self._ready or self._steps or self._asleep:
            self._wake()
            if self._ready:
                ready, self._ready = self._ready, []
                for member in ready:
                    self._guarded(member.switch)
            elif self._steps:
                self._take_step()
            else:
                self._guarded(when_idle)
                soonest = min(until for until, _ in self._asleep.values())
                self._news.wait(min(soonest - time.monotonic(), threading.TIMEOUT_MAX))
        if self._faults:
            raise self._faults[0]

    def join(self, step: Step[Item, Result], member: _Member, item: Item) -> Result:
        if step not in self._steps:
            self._steps[step] = _Gathering()
        self._steps[step].items[member] = item
        self._home.switch()
        return cast(Result, member.outcome)

    def sleep(self, member: _Member, seconds: float, future: Future[Any] | None) -> None:
        if future and future not in self._watched:
            self._watched.add(future)
            future.add_done_callback(self._hear)
        self._asleep[member] = time.monotonic() + seconds, future
        self._home.switch()

    def _hear(self, future: Future[Any]) -> None:
        self._done.add(future)
        self._news.set()

    def _wake(self) -> None:
        """Not for a timer while others wait at a step, or those who poll could keep it from ever running."""
        self._news.clear()
        now = -math.inf if self._steps or self._ready else time.monotonic()
        for member, (until, future) in list(self._asleep.items()):
            if until <= now or future in self._done:
                del self._asleep[member]
                self._ready.append(member)

    def _take_step(self) -> None:
        """The step that was reached last, so that those who are behind catch up and share the rest."""
        step, gathering = self._steps.popitem()
        try:
            outcomes = gathering.context.run(step, list(gathering.items.values()))
        except Exception as error:
            for member in gathering.items:
                self._guarded(member.throw, error)
            return
        for member, outcome in zip(gathering.items, outcomes, strict=True):
            member.outcome = outcome
            self._ready.append(member)

    def _guarded(self, function: Callable[..., object], *arguments: object) -> None:
        try:
            function(*arguments)
        except BaseException as error:
            self._faults.append(error)
