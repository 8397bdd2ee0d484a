"""Rounds whose answers or ballots pass a step in one batch end as they would have alone."""

import pytest

from agents.calls import ledger
from agents.models import Call
from arena.models import Answer, Ballot
from arena.rounds import answers, ballots
from tests.support.arena import agents_of
from tests.support.behaviours import merit, shown, verdict
from tests.support.waiting import until

STEPS = {
    "briefing agents": answers._brief,
    "opening calls": ledger._insert,
    "closing calls": ledger._update,
    "storing answers": answers._end,
    "storing ballots": ballots._end,
}


@pytest.mark.parametrize("step", STEPS)
def test_each_keeps_its_own_result(roster, ada, step):
    def judge(request):
        first, second = shown(request)
        return verdict("A" if merit(first) > merit(second) else "B", reason=f"{first} {second}")

    roster.agent("alpha", lambda request: f"Merit 2. {request.body['messages'][-1]['content']}")
    roster.agent("bravo", lambda request: f"Merit 1. {request.body['messages'][-1]['content']}")
    roster.judge("juliet", judge)
    with STEPS[step]._running:
        ids = {text: ada.ask(text) for text in ("Why is it red?", "Why is it blue?")}
        until(lambda: len(STEPS[step]._waiting) == 2)  # each round's jobs share a thread

    for text, id in ids.items():
        result = ada.reveal(id)
        assert (agents_of(result), len(result["ballots"])) == (["alpha", "bravo"], 2)
        assert [entry["text"] for entry in result["ranking"]] == [f"Merit 2. {text}", f"Merit 1. {text}"]
    for answer in Answer.objects.all():
        assert Call.objects.get(key=f"answer:{answer.pk}", settled=True, cause="").reply == answer.text
    for ballot in Ballot.objects.all():
        assert ballot.reason == f"{ballot.first.text} {ballot.second.text}"
        assert ballot.reason in Call.objects.get(key=f"ballot:{ballot.pk}", settled=True, cause="").reply
