"""`opensolve doctor`: check the settings, the services and each model, and name the fix for each fault."""

import shlex
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Literal

import click
from django.conf import settings
from django.db import connection
from rich.text import Text

from agents.calls.advice import advice
from agents.calls.gateway import Request, prompt_for
from agents.calls.runner import call_model
from agents.models import Call, Model, Role
from agents.roster.startup import DEMONSTRATION, is_demonstration
from agents.seats import available_agents
from arena import health
from arena.rounds.moderation import NO_MODERATING_MODEL, moderating_model
from judging.judge import Pair, ballot_prompt, read_verdict
from judging.models import Exam, JudgeVersion
from judging.scorecards import profiles
from judging.verdicts import Unreadable
from opensolve.commands import terminal
from opensolve.db import schema
from opensolve.errors import Refusal
from opensolve.jobs.models import worker_is_alive
from opensolve.providers.errors import Cause
from opensolve.providers.types import Message
from opensolve.security import site_keys
from opensolve.text.untrusted import printable

Finding = tuple[Literal["ok", "note", "fault"], str]

_COLOURS = {"ok": "green", "note": "yellow", "fault": "bold red"}
_SAMPLE = Pair("What is the capital of France?", "The capital of France is Paris.", "The capital of France is Rome.")


@click.command()
def doctor() -> None:
    """Check the settings, services and models. Each model gets one short call, which costs a little."""
    faults = 0
    for level, message in _findings():
        faults += level == "fault"
        terminal.out.print(Text.assemble((f"{level:<6}", _COLOURS[level]), printable(message)))
    if faults:
        raise Refusal(f"Found {faults} fault{'s' if faults > 1 else ''}.")


def _findings() -> Iterator[Finding]:
    yield "ok", f"{'Embedded' if settings.EMBEDDED else 'Production'} mode, with its data in {settings.DATA_FOLDER}."
    if not settings.EMBEDDED:
        yield ("ok", "Redis answers.") if health.redis_answers() else ("fault", health.NO_REDIS)
        for fault in [*site_keys.weaknesses(), *(difference.message for difference in site_keys.differences())]:
            yield "fault", fault
    try:
        schema.prepare()
    except Refusal as refusal:
        yield "fault", str(refusal)
        return
    yield "ok", "The database is up to date."
    if not settings.EMBEDDED:
        yield ("ok", "A worker is running.") if worker_is_alive() else ("fault", health.NO_WORKER)
    models = list(Model.objects.filter(enabled=True))
    yield from _check_roster(models)
    with ThreadPoolExecutor(8) as pool:
        yield from pool.map(_check_model, models)


def _check_roster(models: list[Model]) -> Iterator[Finding]:
    if not models:
        yield "fault", "There are no models. Load some with `opensolve roster FILE`, or let `opensolve serve` choose."
        return
    agents = available_agents()
    if len(agents) < 2:
        yield "fault", "A ranking needs two agents. Give more models the role answer."
    for agent in agents:
        if not agent.healthy:
            yield "note", f"{agent} is skipped until a check finds that it has recovered."
    judges = Model.with_role(Role.JUDGE)
    if not judges:
        yield "fault", "A ranking needs a jury. Give at least one model the role judge."
    elif all(map(is_demonstration, judges)):
        yield "note", DEMONSTRATION
    if moderating_model() is None:
        yield "note", NO_MODERATING_MODEL
    for profile in profiles.everyone():
        if profile.seat in ("jury", "screening", "unseated") and profile.exam_result != Exam.State.PASSED:
            standing = "has failed its exam" if profile.exam else "has not been examined"
            yield "note", f"{profile.judge} {standing}. Run `opensolve exam {shlex.quote(profile.judge.model.name)}`."


def _check_model(model: Model) -> Finding:
    if model.api_key_env_var and not model.api_key:
        return "fault", f"{model}: {model.api_key_env_var} is not set. Export the key under that name."
    try:
        call = _try_judging(model) if {Role.JUDGE, Role.SCREEN} & set(model.roles) else _try_answering(model)
    finally:
        connection.close()
    if call.cause:
        return "fault", f"{model}: {advice(call.cause, model)}" + (f" ({call.detail})" if call.detail else "")
    if call.cost is None:
        return "ok", f"{model} replied in {call.seconds:.1f} s. To see its cost, set input_price and output_price."
    return "ok", f"{model} replied in {call.seconds:.1f} s."


def _try_answering(model: Model) -> Call:
    prompt = prompt_for(model, "", Message("user", "Reply with one word: ready"))
    return call_model(Request(model, replace(prompt, max_tokens=min(prompt.max_tokens, 64)), "doctor"))


def _try_judging(model: Model) -> Call:
    judge = JudgeVersion.current(model)
    call = call_model(Request(model, ballot_prompt(judge, _SAMPLE), "doctor"))
    if not call.cause:
        try:
            read_verdict(judge, _SAMPLE, call)
        except Unreadable:
            call.cause = Cause.TRUNCATED if call.truncated else Cause.UNREADABLE
    return call
