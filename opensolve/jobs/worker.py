"""A worker: Celery's thread pool, and a thread that renews leases, sweeps the queue and records a heartbeat.

Both deployments use it. Production gives it a process of its own; embedded mode runs it beside the site.
"""

import itertools
import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import TracebackType
from typing import Self

from django.conf import settings
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules

from opensolve.db.sqlite import base as sqlite
from opensolve.jobs import queue, tasks
from opensolve.jobs.broker import app
from opensolve.jobs.models import LEASE, Heartbeat, Job, Uptime, worker_is_alive

logger = logging.getLogger(__name__)
TICK_SECONDS = 0.5
TICKS_TO_CLOSE_IDLE = 20


class Worker:
    def __init__(self) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self._stopping = threading.Event()
        self._last_beat = self._expire_from = timezone.now()
        self._supervisor = threading.Thread(target=self._supervise, name="supervisor", daemon=True)

    def __enter__(self) -> Self:
        autodiscover_modules("tasks")
        _consumer.ensure_running()
        queue.accepting.set()
        self._last_beat = timezone.now()
        self._beat()
        self._supervisor.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        """Hand back the jobs in progress, so that the next worker need not wait for their leases to lapse."""
        queue.accepting.clear()
        self._stopping.set()
        self._supervisor.join()
        patience = time.monotonic() + 5
        while tasks.busy() and time.monotonic() < patience:
            tasks.interrupt_all()
            time.sleep(0.02)
        if settings.EMBEDDED:
            queue.release(Job.objects.filter(state=Job.State.SENT))
        Heartbeat.objects.filter(worker=self.name).delete()

    def drain(self) -> None:
        """Take no more jobs and wait for those in progress, so that no call is paid for twice."""
        queue.accepting.clear()
        while tasks.busy():
            time.sleep(0.02)

    def _supervise(self) -> None:
        with sqlite.pooling_connections():
            for tick in itertools.count(1):
                if self._stopping.wait(TICK_SECONDS):
                    return
                self._tick()
                if tick % TICKS_TO_CLOSE_IDLE == 0:
                    sqlite.close_idle()

    def _tick(self) -> None:
        try:
            tasks.renew_leases()
            _consumer.ensure_running()
            if timezone.now() > self._last_beat + LEASE / 5:
                self._beat()
            if self._may_expire_leases():
                queue.release_expired()
                for check in tasks.PERIODIC_CHECKS:
                    check()
            queue.sweep()
        except Exception:
            logger.exception("The sweep failed, and will be tried again")
        finally:
            connection.close()

    def _beat(self) -> None:
        Heartbeat.objects.update_or_create(worker=self.name, defaults={"seen_at": timezone.now()})
        Heartbeat.objects.filter(seen_at__lt=timezone.now() - 10 * LEASE).delete()
        if timezone.now() > self._last_beat + LEASE * 2 / 3:
            self._expire_from = timezone.now() + LEASE
        self._last_beat = timezone.now()

    def _may_expire_leases(self) -> bool:
        """After a database outage, other workers get the length of a lease to come back and renew theirs."""
        return timezone.now() >= self._expire_from


class _Consumer:
    """Celery's worker in a thread. That thread can die silently, so the supervisor checks on it."""

    thread: threading.Thread | None = None

    def ensure_running(self) -> None:
        if self.thread and self.thread.is_alive():
            return
        if self.thread:
            logger.error("Celery's consumer had stopped, and is being started again")
        controller = app.WorkController(
            pool="threads",
            concurrency=settings.WORKER_THREADS,
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        self.thread = threading.Thread(target=controller.start, name="consumer", daemon=True)
        self.thread.start()


_consumer = _Consumer()


def wait_for_jobs(unfinished: Callable[[], bool], *, on_interrupt: Callable[[], None]) -> None:
    """Wait in a command, running the jobs here if no worker is alive. `unfinished` is polled, and may show progress."""
    own_worker = None
    with ExitStack() as stack:
        try:
            while unfinished():
                if own_worker is None and not worker_is_alive():
                    own_worker = stack.enter_context(Worker())
                time.sleep(0.1)
            if own_worker:
                own_worker.drain()
        except KeyboardInterrupt:
            on_interrupt()
            raise


@contextmanager
def recording_uptime() -> Iterator[None]:
    """For a process that serves the site. External agents are not blamed for what they could not post in an outage."""

    def record() -> None:
        while True:
            with suppress(*tasks.DATABASE_ERRORS):
                Uptime.record()
            connection.close()
            if stopping.wait(Uptime.LONGEST_GAP.total_seconds() / 3):
                return

    stopping, thread = threading.Event(), threading.Thread(target=record, name="uptime", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
