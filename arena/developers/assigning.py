"""Get an answer from a developer's agent, once its question is cleared for that."""

import threading
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents import health, seats
from agents.calls.door import prompt_for
from agents.external import assignments
from agents.models import Agent, Assignment, Call
from arena.developers import sharing
from arena.models import Answer, Clearance, Round
from arena.models.clearance import WITHHELD
from arena.moderation import sight
from arena.questions import threads
from arena.rounds import answering, flow, seating
from judging.blinding.blinder import Blinder
from opensolve.providers.errors import Cause
from opensolve.providers.types import Reply

COLLECT = "arena.collect"
PATIENCE = timedelta(seconds=0.5)


def assign(answer_id: int, stop: threading.Event) -> None:
    found = answering.pending(answer_id)
    if found is None:
        return
    with transaction.atomic():
        round = Round.lock(found.round_id)  # so that the question is not being deleted or narrowed
        answer = answering.pending(answer_id)
        if answer is None or not _may_begin(round, answer):
            return
        if answer.version.is_external:
            _offer(flow.begin(round.pk), answer)
            return
    answering.write_answer(answer_id, stop)


def collect(answer_id: int, stop: threading.Event) -> None:
    if answer := answering.pending(answer_id):
        call = assignments.last_call(COLLECT, answer_id)
        result = answering.result_of(call, *_blinding(answer))
        if not call.cause:  # only now is it known whether the text held more than reasoning
            Call.objects.filter(pk=call.pk).update(cause=result["cause"])
            health.record(answer.version.agent, call, result["cause"])
        answering.store(answer, **result)


def show_text(assignment: Assignment, **signal: Any) -> None:
    if assignment.target and (answer := answering.pending(assignment.target)):
        text, others = assignment.call.reply, sight.Audience.of(answer.round, own=False)
        answering.LiveText(answer, _blinding(answer)[1], others)(Reply([text], len(text)))


def _may_begin(round: Round, answer: Answer) -> bool:
    """If not, this fails the answer or puts it off. A replay's clock does not start while it waits for room."""
    agent, clearance = answer.version.agent, sharing.clearance_of(round)
    if clearance in WITHHELD or agent.state not in Agent.WORKING:
        answering.give_up(answer.pk, Cause.WITHHELD)
    elif clearance == Clearance.CHECKING or seats.is_busy(agent):
        seating.hand_to_agent(round, answer, run_after=timezone.now() + PATIENCE)
    else:
        return True
    return False


def _offer(round: Round, answer: Answer) -> None:
    assert round.due
    version = answer.version
    assignments.offer(
        version,
        prompt_for(version.frozen_model, version.instruction, *threads.conversation_of(round)),
        purpose=answering.purpose_of(answer),
        due=round.due,
        budget=round.budget,
        then=COLLECT,
        target=answer.pk,
        group=round.group,
    )


def _blinding(answer: Answer) -> tuple[str, Blinder]:
    *earlier, last = threads.conversation_of(answer.round)
    return last.text, answering.blinder_for(answer.version, last.text, answering.roster_names(), earlier)
