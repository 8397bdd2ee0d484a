"""Get one agent's answer: call its model, show the text as it comes, and store it blinded."""

import threading
import time
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakSet

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents import health
from agents.calls.gateway import call_model, prompt_for
from agents.external.assignments import MAX_ANSWER
from agents.models import AgentVersion, Call, Model
from arena import threads, visibility
from arena.models import Answer, Round
from arena.models.clearance import WITHHELD
from arena.pages import pushes
from arena.rounds import moderation, participants, sharing, state
from judging.blinding.blinder import Blinder
from judging.blinding.names import own_names
from judging.blinding.reasoning import has_closing_tag, reasons_untagged, strip_reasoning
from judging.prompts import imitates_the_prompt
from opensolve.batches import Batched, grouped
from opensolve.providers.errors import SPEND_CAPS, Cause
from opensolve.providers.types import Message, Reply
from opensolve.ranking.style import measure_style
from opensolve.rows import update_each
from opensolve.text.untrusted import split_code

SAVE_SECONDS = 1
LIVE_CPU_EACH, LIVE_CPU_IN_ALL = 0.05, 0.2  # the shares of a core that live text may take
LONGEST_TURN_SECONDS = 5

_streaming: WeakSet["LiveText"] = WeakSet()


class Brief(NamedTuple):
    answer: Answer
    messages: list[Message]
    everyone: frozenset[str]
    others: visibility.Audience


def write_answer(answer_id: int, stop: threading.Event) -> None:
    if (brief := _brief(answer_id)) is None:
        return
    answer, messages, everyone, others = brief
    model = answer.version.frozen_model
    question = messages[-1].text
    blinder = blinder_for(answer.version, question, everyone, messages[:-1])
    call = call_model(
        model,
        prompt_for(model, answer.version.instruction, *messages),
        purpose=purpose_of(answer),
        key=f"answer:{answer.pk}",
        budget=answer.round.budget,
        due=answer.round.due,
        stop=stop,
        watch=LiveText(answer, blinder, others),
    )
    if not model.reasons_inline and reasons_untagged(call.reply, question):
        Model.objects.filter(pk=model.pk).update(reasons_inline=True)
    result = result_of(call, question, blinder)
    if call.pk:  # one that ran out of time in the queue was never made
        health.record(answer.version.agent, call, result["cause"])
    store(answer, **result)


@Batched
def _brief(ids: Sequence[int]) -> list[Brief | None]:
    """Begin the rounds of those still pending. A round's answers come together, and share what is read for them."""
    answers = _pending().in_bulk(ids)
    rounds = {pk: state.begin(pk) for pk in {answer.round_id for answer in answers.values()}}
    for answer in answers.values():
        answer.round = rounds[answer.round_id]
    messages = {pk: threads.conversation_of(round) for pk, round in rounds.items()}
    everyone, others = roster_names(), {pk: visibility.Audience.of(round, own=False) for pk, round in rounds.items()}
    briefs = {pk: Brief(a, messages[a.round_id], everyone, others[a.round_id]) for pk, a in answers.items()}
    return [briefs.get(pk) for pk in ids]


def give_up(answer_id: int, cause: Cause = Cause.INTERNAL) -> None:
    if answer := pending(answer_id):
        store(answer, state=Answer.State.FAILED, cause=cause, blind_text="")


def purpose_of(answer: Answer) -> str:
    return "practice" if answer.round.practice_id == answer.version_id else "answer"


def roster_names() -> frozenset[str]:
    """Every model's names are hidden alike, since hiding only the author's own would point at the author.

    Not so the names that developers choose: an agent called "sorry" would cut that word out of its rivals' answers.
    """
    roster = Model.objects.exclude(origin=Model.Origin.DEVELOPER)
    return own_names(*(name for names in roster.values_list("name", "model", "lab") for name in names))


def blinder_for(
    version: AgentVersion, question: str, everyone: frozenset[str], earlier: Sequence[Message] = ()
) -> Blinder:
    own = own_names(version.agent.name, version.settings["model"], version.lab)
    return Blinder(question, own, everyone, "\n".join(message.text for message in earlier))


def as_shown(blind_text: str) -> dict[str, Any]:
    """The fields of an answer that follow from the text which its judges read."""
    return {
        "blind_text": blind_text,
        "flagged": imitates_the_prompt(blind_text),
        "characters": len(blind_text),
        "code_blocks": sum(is_code for is_code, _ in split_code(blind_text)),
        **measure_style(blind_text)._asdict(),
    }


class LiveText:
    """Pushes the blinded text so far to viewers, and saves it now and then for those who reload."""

    def __init__(self, answer: Answer, blinder: Blinder, others: visibility.Audience) -> None:
        self.answer, self.blinder, self.others = answer, blinder, others
        self.seen_length = 0
        self.shown = self.saved = answer.blind_text
        self.next_push = self.next_save = 0.0
        _streaming.add(self)

    def __call__(self, reply: Reply) -> None:
        now, work_began, pushed = time.monotonic(), time.thread_time(), self.shown
        if now < self.next_push:
            return
        if reply.length != self.seen_length:
            self.seen_length = reply.length
            self.shown = self.blinder.blind_so_far(reply.text, reasons_inline=self.answer.version.model.reasons_inline)
        saving = self.shown != self.saved and now >= self.next_save
        if saving:
            self.saved, self.next_save = self.shown, now + SAVE_SECONDS
            Answer.objects.filter(pk=self.answer.pk, state=Answer.State.PENDING).update(blind_text=self.shown)
        # A push follows each save, for a viewer who came after the last push and read the text before this save.
        if saving or self.shown != pushed:
            pushes.live_text(self.answer, self.shown, self.others.live_text(self.shown, self.answer.clearance))
        self.next_push = now + _pause_after(time.thread_time() - work_began)


def _pause_after(cpu_seconds: float) -> float:
    """The whole text is rendered for each push, so a long one, or one of many, is pushed less often."""
    turn = cpu_seconds * len(_streaming) / LIVE_CPU_IN_ALL
    return max(cpu_seconds / LIVE_CPU_EACH, min(turn, LONGEST_TURN_SECONDS))


def pending(answer_id: int) -> Answer | None:
    return _pending().filter(pk=answer_id).first()


def _pending() -> QuerySet[Answer]:
    answers = Answer.objects.select_related("version__model", "version__agent")
    return answers.filter(state=Answer.State.PENDING)


def result_of(call: Call, question: str, blinder: Blinder) -> dict[str, Any]:
    text = "" if call.cause else strip_reasoning(call.reply, question)
    if call.truncated and call.model.reasons_inline and not has_closing_tag(call.reply):
        text = ""  # it was cut off before its reasoning had closed
    cut = call.model.is_developers and len(text) > MAX_ANSWER
    text = text[:MAX_ANSWER] if cut else text
    blind_text = blinder.blind(text)
    return {
        "state": Answer.State.ANSWERED if blind_text else Answer.State.FAILED,
        "cause": "" if blind_text else call.cause or (Cause.TRUNCATED if call.truncated else Cause.EMPTY),
        "text": text,
        **as_shown(blind_text),
        "truncated": call.truncated or cut,
        "input_tokens": call.input_tokens,
        "output_tokens": call.output_tokens,
        "seconds": call.seconds,
        "cost": None if call.model.is_developers and call.model.base_url else call.cost,  # it could report any
    }


def store(answer: Answer, **result: Any) -> None:
    _end((answer, result))


@Batched
def _end(results: Sequence[tuple[Answer, dict[str, Any]]]) -> list[None]:
    """A round takes one step for all its answers that came in together."""
    for round_id, own in grouped(results, lambda each: each[0].round_id).items():
        _store(round_id, dict(own))
    return [None] * len(results)


@transaction.atomic
def _store(round_id: int, results: dict[Answer, dict[str, Any]]) -> None:
    round = Round.lock(round_id)
    if any(answer.version.agent.is_developers for answer in results) and sharing.clearance_of(round) in WITHHELD:
        sharing.erase_logs(round)  # its question was taken back while a call was in flight
    pending = round.answers.filter(state=Answer.State.PENDING)
    current = pending.only("round", "clearance").in_bulk()
    if not (stored := {answer: result for answer, result in results.items() if answer.pk in current}):
        return
    update_each([Answer(pk=answer.pk, **result) for answer, result in stored.items()], set().union(*stored.values()))
    moderation.screen(round, {current[a.pk]: result["text"] for a, result in stored.items() if not result["cause"]})
    for answer, result in stored.items():
        if result["cause"]:
            _after_failure(round, answer, result["cause"])
    if pending.exists():  # or the next step shows them all
        for answer in stored:
            pushes.card(round, answer.pk)
    state.advance(round)


def _after_failure(round: Round, answer: Answer, cause: str) -> None:
    if cause in SPEND_CAPS and not answer.version.agent.is_developers:
        round.limit_reached = Round.Limit.SPEND
    worth_a_fallback = cause != Cause.CALL_CAP and not (round.due and round.due <= timezone.now())
    if worth_a_fallback and participants.seat_fallback(round, answer):
        pushes.all_cards(round)
