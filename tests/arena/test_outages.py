"""The database goes away for a while. tests/system/test_faults.py does it to a real server."""

import threading
import uuid
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils import timezone

from agents.models import Call, Hold
from arena.models import Answer
from opensolve.jobs import tasks
from opensolve.jobs.models import LEASE, Job
from opensolve.jobs.queue import enqueue
from tests.support.arena import agents_of
from tests.support.behaviours import held
from tests.support.waiting import until


@pytest.fixture
def outage(monkeypatch):
    """While it is set, every query fails. It counts those of jobs."""
    down, cursor = threading.Event(), BaseDatabaseWrapper.cursor

    def failing(self):
        if down.is_set():
            down.refused += threading.current_thread().name != "keeper"
            raise OperationalError("the connection is lost")
        return cursor(self)

    down.refused = 0
    monkeypatch.setattr(BaseDatabaseWrapper, "cursor", failing)
    yield down
    down.clear()


def test_a_call_that_ends_while_the_database_is_away_is_kept_and_paid_for_once(roster, provider, ada, outage):
    more, end = threading.Event(), threading.Event()

    def answer(request):
        yield from held(more, "First words. ", "More words. ")(request)
        yield from held(end, "", "Merit 2.")(request)

    roster.agent("alpha", answer, input_price=1, output_price=1)
    id = ada.ask()
    until(lambda: Answer.objects.filter(blind_text="First words.").exists())
    outage.set()
    more.set()
    until(lambda: outage.refused >= 1)  # the draft
    end.set()
    until(lambda: outage.refused >= 3)  # the settlement, twice
    outage.clear()
    assert agents_of(ada.reveal(id)) == ["alpha"]
    assert len(provider.requests_to("alpha")) == 1
    assert (Call.objects.get().reply, Hold.objects.count()) == ("First words. More words. Merit 2.", 0)


def test_a_worker_that_was_cut_off_gives_the_others_time_to_renew_their_leases(worker, monkeypatch):
    started = []
    monkeypatch.setitem(tasks.TASKS, "test", tasks.Task(lambda target, stop: started.append(target)))
    worker._last_beat -= 100 * LEASE
    until(lambda: not worker._leases_are_fair())
    worker._fair_from += timedelta(hours=1)
    lapsed = {"state": "running", "lease": uuid.uuid4(), "lease_until": timezone.now() - LEASE}
    Job.objects.create(task="test", target=1, lane="test", lane_slots=1, slot=0, **lapsed)
    enqueue("test", [2], run_after=timezone.now() + timedelta(seconds=1))
    until(lambda: started)
    assert started == [2]
    worker._fair_from = timezone.now()
    until(lambda: started == [2, 1])
