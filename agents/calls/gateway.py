"""Every call to a model goes through `call_model`, which reserves, retries and records."""

import math
import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache

import httpx
from django.db import connection
from django.utils import timezone

from agents.calls import log
from agents.calls.ledger import Ledger, count_call, settled_call
from agents.calls.tab import Tab
from agents.local import runtime as local_runtime
from agents.models import Budget, Call, Model
from opensolve import event_loop, threads, turns
from opensolve.jobs.outages import OUTAGES
from opensolve.jobs.tasks import Interrupted
from opensolve.logs.context import conceal
from opensolve.providers import client
from opensolve.providers.errors import Cause, ProviderError
from opensolve.providers.prices import cost_of
from opensolve.providers.runtimes import RUNTIMES
from opensolve.providers.types import Endpoint, Json, Message, Prompt, Reply
from opensolve.security import outbound
from opensolve.text.untrusted import storable

MAX_TRIES = 3
FIRST_BACKOFF_SECONDS = 0.5
TICK_SECONDS, UNWATCHED_TICK_SECONDS = 0.1, 0.4


def prompt_for(model: Model, system: str, *messages: Message, schema: Json | None = None) -> Prompt:
    return Prompt(system, messages, model.token_limit, model.temperature, schema, options=model.options)


def call_model(
    model: Model,
    prompt: Prompt,
    *,
    purpose: str,
    key: str = "",
    budget: Budget | None = None,
    due: datetime | None = None,
    stop: threading.Event = turns.NEVER,
    watch: Callable[[Reply], None] | None = None,
    tab: Tab | None = None,
    before_retry: Callable[[Call], None] | None = None,
) -> Call:
    """Return the last call made, whose `cause` is empty if it succeeded.

    Work with a `key` that has been settled gets that call back, unpaid. `watch` sees the reply ten times a second,
    and `before_retry` each failed call that is not the last.
    Call this outside any transaction, from a job in the model's lane: the lane is what limits concurrency.
    Or call it within a request, on a `tab`, which keeps the accounts and none of the text.
    """
    if key and (settled := settled_call(key)):
        return settled
    latest = time.monotonic() + (due - timezone.now()).total_seconds() if due else math.inf
    deadline = min(time.monotonic() + model.call_seconds, latest)
    accounts, tries = tab or Ledger(budget), 0
    while True:
        call = Call(model=model, budget=budget, purpose=purpose, key=key)
        if time.monotonic() >= deadline:
            call.cause = Cause.TIMEOUT
            return call
        if budget and not count_call(budget.pk):
            call.cause = Cause.CALL_CAP
            return call
        claim = accounts.claim_for(model, prompt)
        waiting_since = time.monotonic()
        hold = accounts.reserve(claim, deadline, stop)
        if isinstance(hold, Cause):
            call.cause = hold
            return call
        deadline = min(deadline + time.monotonic() - waiting_since, latest)  # that wait was not the model's
        tries += 1
        try:
            error = _attempt(call, prompt, deadline, stop, watch, accounts)
        finally:
            accounts.settle(call, claim, hold)
        pause = None
        if error and prompt.schema and _rejects_schema(error):
            prompt, pause = replace(prompt, schema=None), 0.0
        elif error and error.retry and tries < MAX_TRIES:
            pause = error.wait if error.wait is not None else _backoff(tries)
        call.settled = pause is None or time.monotonic() + pause >= deadline
        accounts.record(call)
        log.failure(call)
        if pause is None or call.settled:
            return call
        if before_retry:
            before_retry(call)
        connection.close()
        if turns.pause(pause, stop):
            raise Interrupted


def list_models(runtime: str, base_url: str, api_key: str, *, seconds: float) -> list[str]:
    endpoint = Endpoint(RUNTIMES[runtime], RUNTIMES[runtime].address(base_url), api_key=api_key)
    return event_loop.submit(client.list_models(_http(), endpoint, seconds)).result()


def _attempt(
    call: Call,
    prompt: Prompt,
    deadline: float,
    stop: threading.Event,
    watch: Callable[[Reply], None] | None,
    accounts: Ledger | Tab,
) -> ProviderError | None:
    """Make one request and fill in its record."""
    started, reply, failure = time.monotonic(), Reply(), None
    model = call.model
    try:
        connection.close()  # a local model may take a while to load
        endpoint = _endpoint(model)
        conceal(endpoint.api_key)
        call.cause = Cause.INTERRUPTED
        accounts.begin(call, endpoint, prompt)
        try:
            _stream(
                outbound.client() if model.is_developers else _http(), endpoint, prompt, reply, deadline, stop, watch
            )
        except outbound.Blocked:
            raise ProviderError(Cause.BLOCKED) from None
        finally:
            call.cost = cost_of(reply, endpoint, model.input_price, model.output_price)
        call.cause = ""
    except ProviderError as error:
        failure, call.cause, call.detail = error, error.cause, error.detail
    call.seconds = time.monotonic() - started
    call.whole_reply = reply
    call.reply, call.truncated = reply.text, reply.truncated
    call.stop_reason = storable(str(reply.stop_reason))[:100]
    call.logprobs = {storable(token): value for token, value in reply.logprobs.items() if -1000 < value <= 0}
    if reply.usage:
        call.input_tokens, call.output_tokens = reply.usage.input, reply.usage.output
    return failure


def _stream(
    http: httpx.AsyncClient,
    endpoint: Endpoint,
    prompt: Prompt,
    reply: Reply,
    deadline: float,
    stop: threading.Event,
    watch: Callable[[Reply], None] | None,
) -> None:
    future = event_loop.submit(client.complete(http, endpoint, prompt, reply, deadline - time.monotonic()))
    try:
        while True:
            connection.close()  # none is held while waiting; `watch` may have opened one
            if turns.wait(future, TICK_SECONDS if watch else UNWATCHED_TICK_SECONDS):
                return future.result()
            if stop.is_set():
                raise Interrupted
            if watch:
                with suppress(*OUTAGES):  # a draft that cannot be saved is no reason to lose the call
                    watch(reply)
    finally:
        future.cancel()


def _endpoint(model: Model) -> Endpoint:
    runtime = RUNTIMES[model.runtime]
    if model.runtime == "local":
        address, api_key = turns.result(threads.pool.submit(local_runtime.serve, model.model))
        return Endpoint(runtime, address, model.model, api_key)
    if model.is_developers and not model.api_key:
        raise ProviderError(Cause.INTERNAL, "The provider key cannot be read. Give it again in the settings.")
    if runtime.key_variable and not model.base_url and not model.api_key:
        raise ProviderError(Cause.BAD_KEY, f"{model.key_variable} is not set.")
    return Endpoint(runtime, model.address, model.model, model.api_key)


def _rejects_schema(error: ProviderError) -> bool:
    """Not every model takes a schema. The prompt describes the format too, so it can go without."""
    words = error.detail.lower()
    return error.cause == Cause.BAD_REQUEST and any(word in words for word in ("schema", "format", "structured"))


def _backoff(tries: int) -> float:
    return FIRST_BACKOFF_SECONDS * 2.0 ** (tries - 1) * random.uniform(0.75, 1.25)


@cache
def _http() -> httpx.AsyncClient:
    return client.new_client()
