"""The database goes away for a while. tests/system/test_faults.py does it to a real server."""

import threading

import pytest
from django.db import OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper

from agents.models import Call, Hold
from arena.models import Answer
from tests.support.arena import agents_of
from tests.support.behaviours import held
from tests.support.waiting import until


@pytest.fixture
def outage(monkeypatch):
    """While it is set, every query fails. It counts those of jobs."""
    down, cursor = threading.Event(), BaseDatabaseWrapper.cursor

    def failing(self):
        if down.is_set():
            down.refused += threading.current_thread().name != "supervisor"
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
