"""Cast one ballot: one judge, one match, one order."""

import threading
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents.calls.door import call_model
from arena.models import Ballot, Round
from arena.questions import threads
from arena.rounds import flow, scheduling
from judging.judge import Pair, ballot_prompt, read_verdict
from judging.verdicts import Unreadable
from opensolve.providers.errors import NEEDS_OPERATOR, SPEND_CAPS, Cause


def cast_ballot(ballot_id: int, stop: threading.Event) -> None:
    ballot = _pending(ballot_id)
    if ballot is None:
        return
    round, judge = ballot.round, ballot.judge
    if hopeless := round.ballots.filter(judge=judge, cause__in=NEEDS_OPERATOR).first():
        _fail(ballot, hopeless.cause)  # a bad key, an empty account or a cap will not mend within the round
        return
    pair = Pair(threads.transcript(threads.conversation_of(round)), ballot.first.blind_text, ballot.second.blind_text)
    call = call_model(
        judge.frozen_model(),
        ballot_prompt(judge, pair, round.rubric),
        purpose="ballot",
        key=f"ballot:{ballot.pk}{':again' if ballot.retried else ''}",
        budget=round.budget,
        stop=stop,
    )
    if call.cause:
        _fail(ballot, call.cause)
        return
    try:
        verdict = read_verdict(judge, pair, call)
    except Unreadable:
        if ballot.retried:
            _fail(ballot, Cause.TRUNCATED if call.truncated and not judge.by_probability else Cause.UNREADABLE)
        else:
            _ask_again(ballot)
        return
    figures = {"score": verdict.score, "confidence": verdict.confidence, "seconds": call.seconds, "cost": call.cost}
    _end(
        ballot, state=Ballot.State.CAST, stated=verdict.stated, choice=verdict.choice, reason=verdict.reason, **figures
    )


def give_up(ballot_id: int) -> None:
    if ballot := _pending(ballot_id):
        _fail(ballot, Cause.INTERNAL)


def _pending(ballot_id: int) -> Ballot | None:
    ballots = Ballot.objects.select_related("round__budget", "judge__model", "first", "second")
    return ballots.filter(pk=ballot_id, state=Ballot.State.PENDING).first()


@transaction.atomic
def _ask_again(ballot: Ballot) -> None:
    round = Round.lock(ballot.round_id)
    if Ballot.objects.filter(pk=ballot.pk, state=Ballot.State.PENDING, retried=False).update(retried=True):
        scheduling.hand_to_judge(round, ballot.judge, [ballot])


def _fail(ballot: Ballot, cause: str) -> None:
    _end(ballot, state=Ballot.State.FAILED, cause=cause)


@transaction.atomic
def _end(ballot: Ballot, **result: Any) -> None:
    round = Round.lock(ballot.round_id)
    if Ballot.objects.filter(pk=ballot.pk, state=Ballot.State.PENDING).update(ended_at=timezone.now(), **result):
        if result.get("cause") in SPEND_CAPS:
            round.limit_reached = Round.Limit.SPEND
        flow.advance(round)
