"""Claim a job, run its handler under a lease, and keep that lease alive."""

import logging
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from django.db import connection
from django.db.models import F
from django.utils import timezone

from opensolve.jobs import queue
from opensolve.jobs.broker import RUN_JOB, app
from opensolve.jobs.models import LEASE, Job
from opensolve.logs.context import in_job

logger = logging.getLogger(__name__)
MAX_ATTEMPTS = 5


class Interrupted(Exception):
    """Raised by a handler that was told to stop. Its job, if it still exists, runs again."""


@dataclass(frozen=True)
class Task:
    run: Callable[[int, threading.Event], None]  # takes the target, and an event that is set when it should stop
    give_up: Callable[[int], None] | None = None  # called instead once the job has crashed too often


TASKS: dict[str, Task] = {}
# Quick checks that every worker makes twice a second, for what falls due with time. Several may run one at once.
WATCHES: list[Callable[[], None]] = []
_held: dict[uuid.UUID, threading.Event] = {}


@app.task(name=RUN_JOB)
def run_job(job_id: int) -> None:
    lease, stop = uuid.uuid4(), threading.Event()
    try:
        queued = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
        if not queue.accepting.is_set():
            queue.release(queued)  # this worker is stopping; another's sweep will send it again
            return
        claimed = queued.update(
            state=Job.State.RUNNING, lease=lease, lease_until=timezone.now() + LEASE, attempts=F("attempts") + 1
        )
        if claimed and (job := Job.objects.filter(pk=job_id, lease=lease).first()):
            _held[lease] = stop
            with in_job(str(job), job.group):
                _run(job, stop)
            if queue.accepting.is_set():  # or it might send a job that it has just handed back to itself
                queue.dispatch(job.lane)
    finally:
        _held.pop(lease, None)
        connection.close()


def _run(job: Job, stop: threading.Event) -> None:
    still_ours = Job.objects.filter(pk=job.pk, lease=job.lease)
    task = TASKS[job.task]
    try:
        if job.attempts <= MAX_ATTEMPTS:
            task.run(job.target, stop)
        elif task.give_up:
            task.give_up(job.target)
    except Interrupted:
        still_ours.update(attempts=F("attempts") - 1)
        queue.release(still_ours)
    except Exception:
        logger.exception("%s failed on attempt %s", job, job.attempts)
        connection.close()  # it may be what broke
        still_ours.update(run_after=timezone.now() + timedelta(seconds=min(job.attempts**2, 600)))
        queue.release(still_ours)
    else:
        still_ours.delete()


def renew_leases() -> None:
    """Extend this process's leases, and stop the handlers whose jobs were called off or given to another."""
    held = _held.copy()
    ours = Job.objects.filter(lease__in=held)
    ours.update(lease_until=timezone.now() + LEASE)
    for lease in held.keys() - set(ours.values_list("lease", flat=True)):
        held[lease].set()


def interrupt_all() -> None:
    for stop in _held.copy().values():
        stop.set()


def busy() -> bool:
    return bool(_held)
