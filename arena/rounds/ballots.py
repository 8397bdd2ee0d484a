"""Cast one ballot: one judge, one match, one order."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from agents.calls.gateway import call_model
from arena import threads
from arena.models import Answer, Ballot, Round
from arena.rounds import schedule, state
from judging.judge import Pair, ballot_prompt, read_verdict
from judging.models import JudgeVersion
from judging.verdicts import Unreadable
from opensolve.batches import Batched, grouped
from opensolve.providers.errors import NEEDS_OPERATOR, SPEND_CAPS, Cause
from opensolve.rows import update_each


class Brief(NamedTuple):
    ballot: Ballot
    question: str
    hopeless: str  # a bad key, an empty account or a cap, which its judge has met and which will not mend in the round


def cast_ballot(ballot_id: int, stop: threading.Event) -> None:
    if (brief := _brief(ballot_id)) is None:
        return
    ballot, round, judge = brief.ballot, brief.ballot.round, brief.ballot.judge
    if brief.hopeless:
        _fail(ballot, brief.hopeless)
        return
    pair = Pair(brief.question, ballot.first.blind_text, ballot.second.blind_text)
    call = call_model(
        judge.frozen_model,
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
    words = {"stated": verdict.stated, "choice": verdict.choice, "reason": verdict.reason}
    _end((ballot, {"state": Ballot.State.CAST, **words, **figures}))


def give_up(ballot_id: int) -> None:
    if ballot := Ballot.objects.filter(pk=ballot_id).first():
        _fail(ballot, Cause.INTERNAL)


@Batched
def _brief(ids: Sequence[int]) -> list[Brief | None]:
    """For those still pending. A round's ballots come together, and share what is read for them."""
    pending = Ballot.objects.filter(state=Ballot.State.PENDING).in_bulk(ids)
    ballots = pending.values()
    rounds = Round.objects.select_related("budget").in_bulk({ballot.round_id for ballot in ballots})
    judges = JudgeVersion.objects.select_related("model").in_bulk({ballot.judge_id for ballot in ballots})
    answers = Answer.objects.only("blind_text").in_bulk({pk for b in ballots for pk in (b.first_id, b.second_id)})
    questions = {pk: threads.transcript(threads.conversation_of(round)) for pk, round in rounds.items()}
    failures = Ballot.objects.filter(round__in=rounds, cause__in=NEEDS_OPERATOR).values_list("round", "judge", "cause")
    hopeless = {(round, judge): cause for round, judge, cause in failures}
    briefs = {}
    for b in ballots:
        b.round, b.judge = rounds[b.round_id], judges[b.judge_id]
        b.first, b.second = answers[b.first_id], answers[b.second_id]
        briefs[b.pk] = Brief(b, questions[b.round_id], hopeless.get((b.round_id, b.judge_id), ""))
    return [briefs.get(pk) for pk in ids]


@transaction.atomic
def _ask_again(ballot: Ballot) -> None:
    round = Round.lock(ballot.round_id)
    if Ballot.objects.filter(pk=ballot.pk, state=Ballot.State.PENDING, retried=False).update(retried=True):
        schedule.hand_to_judge(round, ballot.judge, [ballot])


def _fail(ballot: Ballot, cause: str) -> None:
    _end((ballot, {"state": Ballot.State.FAILED, "cause": cause}))


@Batched
def _end(results: Sequence[tuple[Ballot, dict[str, Any]]]) -> list[None]:
    """A round takes one step for all its ballots that came in together."""
    for round_id, own in grouped(results, lambda each: each[0].round_id).items():
        _store(round_id, {ballot.pk: result for ballot, result in own})
    return [None] * len(results)


@transaction.atomic
def _store(round_id: int, results: dict[int, dict[str, Any]]) -> None:
    round = Round.lock(round_id)
    pending = Ballot.objects.filter(pk__in=results, state=Ballot.State.PENDING).values_list("pk", flat=True)
    stored = [Ballot(pk=pk, ended_at=timezone.now(), **results[pk]) for pk in pending]
    update_each(stored, {"ended_at"}.union(*results.values()))
    if any(ballot.cause in SPEND_CAPS for ballot in stored):
        round.limit_reached = Round.Limit.SPEND
    if stored:
        state.advance(round)
