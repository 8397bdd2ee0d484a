"""A worker: Celery's thread pool, and a keeper that renews leases, sweeps and shows signs of life.

Both deployments use it. Production gives it a process of its own; embedded mode runs it beside the site.
"""

import itertools
import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from types import TracebackType
from typing import Self

from django.conf import settings
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules

from opensolve.db.sqlite import base as sqlite
from opensolve.jobs import queue, tasks
from opensolve.jobs.broker import app
from opensolve.jobs.models import LEASE, Heartbeat, Job, worker_is_alive

logger = logging.getLogger(__name__)
TICK_SECONDS = 0.5
TICKS_TO_CLOSE_IDLE = 20


class Worker:
    def __init__(self) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self._stopping = threading.Event()
        self._last_beat = self._fair_from = timezone.now()
        self._keeper = threading.Thread(target=self._keep, name="keeper", daemon=True)

    def __enter__(self) -> Self:
        autodiscover_modules("tasks")
        _consumer.ensure_running()
        queue.accepting.set()
        self._last_beat = timezone.now()
        self._beat()
        self._keeper.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        """Hand back the jobs in progress, so that the next worker need not wait for their leases to lapse."""
        queue.accepting.clear()
        self._stopping.set()
        self._keeper.join()
        patience = time.monotonic() + 5
        while tasks.busy() and time.monotonic() < patience:
            tasks.interrupt_all()
            time.sleep(0.02)
        if settings.EMBEDDED:
            queue.release(Job.objects.filter(state=Job.State.QUEUED))
        Heartbeat.objects.filter(worker=self.name).delete()

    def drain(self) -> None:
        """Take no more jobs and wait for those in progress, so that no call is paid for twice."""
        queue.accepting.clear()
        while tasks.busy():
            time.sleep(0.02)

    def _keep(self) -> None:
        with sqlite.keeping_connections():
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
            if self._leases_are_fair():
                queue.reclaim()
                for watch in tasks.WATCHES:
                    watch()
            queue.sweep()
        except Exception:
            logger.exception("The sweep failed, and will be tried again")
        finally:
            connection.close()

    def _beat(self) -> None:
        Heartbeat.objects.update_or_create(worker=self.name, defaults={"seen_at": timezone.now()})
        Heartbeat.objects.filter(seen_at__lt=timezone.now() - 10 * LEASE).delete()
        if timezone.now() > self._last_beat + LEASE * 2 / 3:
            self._fair_from = timezone.now() + LEASE
        self._last_beat = timezone.now()

    def _leases_are_fair(self) -> bool:
        """If this worker could not reach the database, nor may others have. They get a lease's time to come back."""
        return timezone.now() >= self._fair_from


class _Consumer:
    """Celery's worker in a thread. That thread can die without a word, so the keeper checks on it."""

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


def attend(unfinished: Callable[[], bool], *, on_interrupt: Callable[[], None]) -> None:
    """`unfinished` is called ten times a second, and may show progress."""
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
