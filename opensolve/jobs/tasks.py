"""Claim a job, run its handler under a lease, and keep that lease alive."""

import logging
import threading
import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from opensolve import turns
from opensolve.batches import Batched
from opensolve.jobs import queue
from opensolve.jobs.broker import RUN_JOB, app
from opensolve.jobs.models import LEASE, Job
from opensolve.logs.context import in_job

logger = logging.getLogger(__name__)
MAX_ATTEMPTS = 5
RENEW_EVERY = LEASE / 10


class Interrupted(Exception):
    """Raised by a handler that was told to stop. Its job, if it still exists, runs again."""


@dataclass(frozen=True)
class Task:
    run: Callable[[int, threading.Event], None]  # takes the target, and an event that is set when it should stop
    give_up: Callable[[int], None] | None = None  # called instead once the job has crashed too often


TASKS: dict[str, Task] = {}
# Quick checks that every worker makes twice a second, for what falls due with time. Several may run one at once.
WATCHES: list[Callable[[], None]] = []
_held: dict[tuple[int, uuid.UUID | None], threading.Event] = {}  # by job and lease
_at_work: set[int] = set()  # threads with a message in hand, whose job may not be claimed yet


@app.task(name=RUN_JOB)
def run_jobs(*ids: int) -> None:
    """The jobs of one message take turns in one thread."""
    _at_work.add(threading.get_ident())
    try:
        if queue.accepting.is_set():
            turns.take([partial(_claim_and_run, pk) for pk in ids], when_idle=connection.close)
        else:  # this worker is stopping; another's sweep will send them again
            queue.release(Job.objects.filter(pk__in=ids, state=Job.State.QUEUED))
    finally:
        _at_work.discard(threading.get_ident())
        connection.close()


def _claim_and_run(job_id: int) -> None:
    if (job := _claim(job_id)) is None:
        return
    stop = _held[job.pk, job.lease] = threading.Event()
    try:
        with in_job(str(job), job.group):
            _run(job, stop)
        if queue.accepting.is_set():  # or it might send a job that it has just handed back to itself
            queue.dispatch(job.lane)
    finally:
        del _held[job.pk, job.lease]


@Batched
@transaction.atomic
def _claim(ids: Sequence[int]) -> list[Job | None]:
    lease = uuid.uuid4()
    queue.locked(Job.objects.filter(pk__in=ids, state=Job.State.QUEUED)).update(
        state=Job.State.RUNNING, lease=lease, lease_until=timezone.now() + LEASE, attempts=F("attempts") + 1
    )
    claimed = {job.pk: job for job in Job.objects.filter(pk__in=ids, lease=lease)}
    return [claimed.pop(pk, None) for pk in ids]  # only one of two messages for a job gets it


@Batched
@transaction.atomic
def _finish(jobs: Sequence[Job]) -> list[None]:
    queue.locked(_leased([(job.pk, job.lease) for job in jobs])).delete()
    return [None] * len(jobs)


def _leased(held: Collection[tuple[int, uuid.UUID | None]]) -> QuerySet[Job]:
    """Jobs that were claimed together share a lease, so it takes both to name one."""
    return Job.objects.filter(pk__in=[pk for pk, _ in held], lease__in={lease for _, lease in held})


def _run(job: Job, stop: threading.Event) -> None:
    task = TASKS[job.task]
    try:
        if job.attempts <= MAX_ATTEMPTS:
            task.run(job.target, stop)
        elif task.give_up:
            task.give_up(job.target)
    except Interrupted:
        _hand_back(job, attempts=F("attempts") - 1)
    except Exception:
        logger.exception("%s failed on attempt %s", job, job.attempts)
        connection.close()  # it may be what broke
        _hand_back(job, run_after=timezone.now() + timedelta(seconds=min(job.attempts**2, 600)))
    else:
        _finish(job)


def _hand_back(job: Job, **changes: object) -> None:
    still_ours = Job.objects.filter(pk=job.pk, lease=job.lease)
    still_ours.update(**changes)
    queue.release(still_ours)


def renew_leases() -> None:
    """Extend this process's leases, and stop the handlers whose jobs were called off or given to another."""
    if not (held := _held.copy()):
        return
    ends = {(pk, lease): until for pk, lease, until in _leased(held).values_list("pk", "lease", "lease_until")}
    for lost in held.keys() - ends.keys():
        held[lost].set()
    if any(until and until < timezone.now() + LEASE - RENEW_EVERY for until in ends.values()):
        with transaction.atomic():
            queue.locked(_leased(held)).update(lease_until=timezone.now() + LEASE)


def interrupt_all() -> None:
    for stop in _held.copy().values():
        stop.set()


def busy() -> bool:
    return bool(_at_work)
