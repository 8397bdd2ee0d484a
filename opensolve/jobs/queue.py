"""Add jobs, and hand them to the workers as their lanes have room."""

import itertools
import logging
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError

from opensolve.batches import Batched
from opensolve.jobs.broker import RUN_JOB, app
from opensolve.jobs.models import LEASE, Job

logger = logging.getLogger(__name__)

# Set while this process's worker takes jobs. The embedded queue lives in memory, so a process with no worker
# leaves its jobs waiting, and the sweep of a process that has one finds them.
accepting = threading.Event()


@dataclass(frozen=True)
class Lane:
    name: str
    slots: int


GENERAL = Lane("general", 16)
MAIL = Lane("mail", 2)


def enqueue(
    task: str, targets: Iterable[int], *, lane: Lane = GENERAL, group: str = "", run_after: datetime | None = None
) -> None:
    """Store a job for each target, in the caller's transaction. They are sent once it commits."""
    due = run_after or timezone.now()
    Job.objects.bulk_create(
        (
            Job(task=task, target=target, lane=lane.name, lane_slots=lane.slots, group=group, run_after=due)
            for target in targets
        ),
        batch_size=1000,
    )
    if run_after is None:
        transaction.on_commit(partial(dispatch, lane.name), robust=True)


@transaction.atomic
def call_off(group: str) -> None:
    """Remove a group's jobs. Those that are running lose their leases, and stop."""
    locked(Job.objects.filter(group=group)).delete()


def locked(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """For a change to several jobs, in a transaction. Rows are locked in one order, so that no two changes deadlock."""
    return Job.objects.filter(pk__in=jobs.select_for_update().order_by("pk").values("pk"))


def dispatch(lane: str) -> None:
    """Give the lane's free slots to its oldest waiting jobs, and send those to the workers."""
    if accepting.is_set() or not settings.EMBEDDED:
        _dispatch(lane)


def reclaim() -> None:
    """Take back what was lost with a worker or a message."""
    lapsed = Job.objects.filter(lease_until__lt=timezone.now())
    if lapsed.exists():
        release(lapsed)


def sweep() -> None:
    """Send whatever is due."""
    for lane in list(_due().values_list("lane", flat=True).distinct()):
        dispatch(lane)


@transaction.atomic
def release(jobs: QuerySet[Job]) -> None:
    locked(jobs).update(state=Job.State.WAITING, slot=None, lease=None, lease_until=None)


def _due() -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.WAITING, run_after__lte=timezone.now())


@Batched
def _dispatch(lanes: Sequence[str]) -> list[None]:
    for lane in dict.fromkeys(lanes):
        if slots := _due().filter(lane=lane).order_by("id").values_list("lane_slots", flat=True).first():
            _send(_fill_slots(lane, slots))
    return [None] * len(lanes)


@transaction.atomic
def _fill_slots(lane: str, slots: int) -> list[int]:
    with connection.cursor() as cursor:
        if not settings.EMBEDDED:  # one dispatcher at a time; SQLite has only one writer anyway
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [lane])
        taken = set(Job.objects.filter(lane=lane, slot__isnull=False).values_list("slot", flat=True))
        waiting = _due().filter(lane=lane).select_for_update(skip_locked=True).order_by("id")
        ids = list(waiting.values_list("pk", flat=True)[: max(slots - len(taken), 0)])
        free = (slot for slot in itertools.count() if slot not in taken)
        until = connection.ops.adapt_datetimefield_value(timezone.now() + LEASE)
        cursor.executemany(
            "UPDATE jobs_job SET state = %s, slot = %s, lease_until = %s WHERE id = %s",
            [(Job.State.QUEUED.value, next(free), until, pk) for pk in ids],
        )
    return ids


def _send(ids: list[int]) -> None:
    for place, job_id in enumerate(ids):
        try:
            app.send_task(RUN_JOB, args=[job_id])
        except OperationalError as error:
            logger.warning("The broker cannot be reached, so job %s will be sent later: %s", job_id, error)
            release(Job.objects.filter(pk__in=ids[place:], state=Job.State.QUEUED))
            return
