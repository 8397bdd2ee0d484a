"""Add jobs, and hand them to the workers as their lanes have room."""

import itertools
import logging
import threading
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError

from opensolve.batches import Batched, grouped
from opensolve.jobs.broker import RUN_JOB, app
from opensolve.jobs.models import LEASE, Job
from opensolve.rows import insert_each, update_each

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


class _Unsent(threading.local):
    """The lanes to which this thread has added jobs. They are dispatched together."""

    def __init__(self) -> None:
        self.lanes: set[str] = set()

    def send(self) -> None:
        lanes, self.lanes = self.lanes, set()
        dispatch(*lanes)


_unsent = _Unsent()


def enqueue(
    task: str, targets: Iterable[int], *, lane: Lane = GENERAL, group: str = "", run_after: datetime | None = None
) -> None:
    """Store a job for each target, in the caller's transaction. They are sent once it commits."""
    due = run_after or timezone.now()
    shared = {"task": task, "lane": lane.name, "lane_slots": lane.slots, "group": group, "run_after": due}
    insert_each([Job(target=target, **shared) for target in targets])
    if run_after is None:
        _unsent.lanes.add(lane.name)
        transaction.on_commit(_unsent.send, robust=True)


@transaction.atomic
def call_off(group: str) -> None:
    """Remove a group's jobs. Those that are running lose their leases, and stop."""
    locked(Job.objects.filter(group=group)).delete()


def locked(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """For a change to several jobs, in a transaction. Rows are locked in one order, so that no two changes deadlock."""
    return Job.objects.filter(pk__in=jobs.select_for_update().order_by("pk").values("pk"))


def dispatch(*lanes: str) -> None:
    """Give each lane's free slots to its oldest waiting jobs, and send those to the workers."""
    if lanes and (accepting.is_set() or not settings.EMBEDDED):
        _dispatch(lanes)


def reclaim() -> None:
    """Take back what was lost with a worker or a message."""
    lapsed = Job.objects.filter(lease_until__lt=timezone.now())
    if lapsed.exists():
        release(lapsed)


def sweep() -> None:
    """Send whatever is due."""
    dispatch(*_due().values_list("lane", flat=True).distinct())


@transaction.atomic
def release(jobs: QuerySet[Job]) -> None:
    locked(jobs).update(state=Job.State.WAITING, slot=None, lease=None, lease_until=None)


def _due() -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.WAITING, run_after__lte=timezone.now())


@Batched
def _dispatch(requests: Sequence[Collection[str]]) -> list[None]:
    lanes = sorted({lane for lanes in requests for lane in lanes})  # the order in which they are locked
    if _due().filter(lane__in=lanes).exists():
        _send(_fill_slots(lanes))
    return [None] * len(requests)


@transaction.atomic
def _fill_slots(lanes: list[str]) -> list[Job]:
    if not settings.EMBEDDED:  # one dispatcher at a time; SQLite has only one writer anyway
        with connection.cursor() as cursor:
            cursor.executemany("SELECT pg_advisory_xact_lock(hashtext(%s))", [[lane] for lane in lanes])
    taken = set(Job.objects.filter(lane__in=lanes, slot__isnull=False).values_list("lane", "slot"))
    jobs = [job for lane in lanes for job in _seat(lane, {slot for name, slot in taken if name == lane})]
    update_each(jobs, ("state", "slot", "lease_until"))
    return jobs


def _seat(lane: str, taken: set[int | None]) -> list[Job]:
    """The jobs for which the lane has room, each with a slot, unsaved."""
    waiting = _due().filter(lane=lane).order_by("id")
    room = (waiting.values_list("lane_slots", flat=True).first() or 0) - len(taken)
    rows = waiting.select_for_update(skip_locked=True).values("id", "task", "group")[: max(room, 0)]
    free, until = (slot for slot in itertools.count() if slot not in taken), timezone.now() + LEASE
    return [Job(**row, state=Job.State.QUEUED, slot=next(free), lease_until=until) for row in rows]


def _send(jobs: list[Job]) -> None:
    """A group's jobs of one task go in one message."""
    messages = grouped(jobs, lambda job: (job.task, job.group or job.pk)).values()
    unsent = [[job.pk for job in message] for message in messages]
    try:
        while unsent:
            app.send_task(RUN_JOB, args=unsent[0])
            del unsent[0]
    except OperationalError as error:
        ids = [pk for message in unsent for pk in message]
        logger.warning("The broker cannot be reached, so %s jobs will be sent later: %s", len(ids), error)
        release(Job.objects.filter(pk__in=ids, state=Job.State.QUEUED))
