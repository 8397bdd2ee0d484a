"""Get an answer from a developer's agent, once its question is cleared for that."""

import threading
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents import seats
from agents.calls.door import prompt_for
from agents.external import assignments
from agents.models import Agent, Assignment
from arena.developers import sharing
from arena.models import Answer, Clearance, Round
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
            _offer(flow.begin(round), answer)
            return
    answering.write_answer(answer_id, stop)


def collect(answer_id: int, stop: threading.Event) -> None:
    if answer := answering.pending(answer_id):
        question, blinder = _blinding(answer)
        answering.store(answer, **answering.result_of(assignments.last_call(COLLECT, answer_id), question, blinder))


def show_text(assignment: Assignment, **signal: Any) -> None:
    if assignment.target and (answer := answering.pending(assignment.target)):
        text = assignment.call.reply
        answering.LiveText(answer, _blinding(answer)[1])(Reply([text], len(text)))


def _may_begin(round: Round, answer: Answer) -> bool:
    """If not, this fails the answer or puts it off. Practice rounds wait for room, and their clocks with them."""
    agent, clearance = answer.version.agent, sharing.clearance_of(round)
    if clearance in (Clearance.HELD, Clearance.HIDDEN) or agent.state not in Agent.WORKING:
        answering.give_up(answer.pk, Cause.WITHHELD)
    elif clearance == Clearance.CHECKING or (round.is_practice and seats.is_busy(agent)):
        seating.hand_to_agent(round, answer, run_after=timezone.now() + PATIENCE)
    else:
        return True
    return False


def _offer(round: Round, answer: Answer) -> None:
    assert round.due
    version = answer.version
    assignments.offer(
        version,
        prompt_for(version.frozen_model(), version.instruction, *threads.conversation_of(round)),
        purpose=answering.purpose_of(answer),
        due=round.due,
        budget=round.budget,
        then=COLLECT,
        target=answer.pk,
        group=round.group,
    )


def _blinding(answer: Answer) -> tuple[str, Blinder]:
    question = threads.conversation_of(answer.round)[-1].text
    return question, answering.blinder_for(answer.version, question)
