"""Add jobs, and hand them to the workers as their lanes have room."""

import logging
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError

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


def call_off(group: str) -> None:
    """Remove a group's jobs. Those that are running lose their leases, and stop."""
    Job.objects.filter(group=group).delete()


def dispatch(lane: str) -> None:
    """Give the lane's free slots to its oldest waiting jobs, and send those to the workers."""
    if settings.EMBEDDED and not accepting.is_set():
        return
    while job_id := _fill_a_slot(lane):
        try:
            app.send_task(RUN_JOB, args=[job_id])
        except OperationalError as error:
            logger.warning("The broker cannot be reached, so job %s will be sent later: %s", job_id, error)
            release(Job.objects.filter(pk=job_id, state=Job.State.QUEUED))
            return


def reclaim() -> None:
    """Take back what was lost with a worker or a message."""
    lapsed = Job.objects.filter(lease_until__lt=timezone.now())
    if lapsed.exists():
        release(lapsed)


def sweep() -> None:
    """Send whatever is due."""
    for lane in _due().values_list("lane", flat=True).distinct():
        dispatch(lane)


def release(jobs: QuerySet[Job]) -> None:
    jobs.update(state=Job.State.WAITING, slot=None, lease=None, lease_until=None)


def _due() -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.WAITING, run_after__lte=timezone.now())


def _fill_a_slot(lane: str) -> int | None:
    while job := _due().filter(lane=lane).order_by("id").first():
        taken = set(Job.objects.filter(lane=lane, slot__isnull=False).values_list("slot", flat=True))
        if len(taken) >= job.lane_slots:
            break
        slot = min(set(range(len(taken) + 1)) - taken)
        try:
            if _due().filter(pk=job.pk).update(state=Job.State.QUEUED, slot=slot, lease_until=timezone.now() + LEASE):
                return job.pk
        except IntegrityError:
            pass  # another dispatcher took that slot first
    return None
