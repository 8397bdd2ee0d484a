"""Make a wave of model calls: reserve as many as fit the caps, send them concurrently, and record them as they end.

Every call to a model goes through here. Call it outside any transaction. It holds no database connection while it
waits. A job's lane is what limits a model's concurrency, so a task makes one call at a time for each of its jobs.
"""

import logging
import random
import threading
import time
from collections.abc import Callable, Collection
from concurrent import futures
from contextlib import suppress
from functools import partial

from django.db import connection, transaction

from agents.calls import budgets
from agents.calls.budgets import Reservation, Wait
from agents.calls.gateway import Attempt, Request
from agents.models import Call
from opensolve import event_loop
from opensolve.jobs.tasks import DATABASE_ERRORS, Interrupted, retry_through_outage
from opensolve.providers.errors import Cause

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.1  # between checks for new text, a retry that is due, and an order to stop
GATHER_SECONDS = 0.03  # calls that end this close together are stored in one transaction
BUDGET_POLL_SECONDS = 0.3

_FIGURES = ("settled", "seconds", "truncated", "cause", "input_tokens", "output_tokens", "cost")
_TEXTS = ("request", "reply", "logprobs", "stop_reason", "detail")

Results = dict[Request, Call]


def run_calls(requests: Collection[Request], store: Callable[[Results], None], stop: threading.Event) -> None:
    """Give `store` the last call for each request, as they end. A call's `cause` is empty if it succeeded.

    A request whose key has been settled gets that call back unpaid. One that was never sent gets an unsaved call.
    """
    _Runner(store, stop).run(requests)


def call_model(request: Request, stop: threading.Event | None = None) -> Call:
    """A wave of one call."""
    results: Results = {}
    run_calls([request], results.update, stop or threading.Event())
    return results[request]


class _Runner:
    def __init__(self, store: Callable[[Results], None], stop: threading.Event) -> None:
        self.store, self.stop = store, stop
        self.waiting: list[Attempt] = []  # for a retry's pause to pass, or for other calls to release their holds
        self.in_flight: dict[futures.Future[None], tuple[Attempt, Reservation]] = {}
        self.results: Results = {}  # not yet given to `store`
        self.crash: BaseException | None = None  # raised at the end, so that it costs no other call its result

    def run(self, requests: Collection[Request]) -> None:
        self.results = _settled_earlier(requests)
        self.waiting = [Attempt(request, request.prompt) for request in requests if request not in self.results]
        try:
            while self.waiting or self.in_flight or self.results:
                if self.stop.is_set():
                    raise Interrupted
                retry_through_outage(self._start)
                self._wait()
                self._record_ended()
                self._store_results()
        finally:
            self._abandon()
        if self.crash:
            raise self.crash

    def _start(self) -> None:
        """Send the waiting calls that fit the caps. Their rows are written first, so that a crash cannot hide one."""
        now = time.monotonic()
        for attempt in [attempt for attempt in self.waiting if attempt.seconds_allowed <= 0]:
            self._refuse(attempt, attempt.held_up_by)
        if not (ready := [attempt for attempt in self.waiting if attempt.not_before <= now]):
            return
        claims = [budgets.claim_for(a.request.model, a.prompt, a.request.budget, a.request.user_id) for a in ready]
        with transaction.atomic():
            outcomes = dict(zip(ready, budgets.reserve(claims), strict=True))
            Call.objects.bulk_create(_unsent(a) for a, got in outcomes.items() if isinstance(got, Reservation))
        next_poll = now + BUDGET_POLL_SECONDS * random.uniform(0.5, 1.5)
        for attempt, outcome in outcomes.items():
            if isinstance(outcome, Reservation):
                self.waiting.remove(attempt)
                self.in_flight[event_loop.submit(attempt.send())] = attempt, outcome
            elif isinstance(outcome, Wait):
                attempt.not_before, attempt.held_up_by = next_poll, outcome.cap
            else:
                self._refuse(attempt, outcome)
        if any(isinstance(outcome, Wait) for outcome in outcomes.values()):
            budgets.settle_abandoned()

    def _refuse(self, attempt: Attempt, cause: Cause) -> None:
        self.waiting.remove(attempt)
        attempt.call.cause = cause
        self.results[attempt.request] = attempt.call

    def _wait(self) -> None:
        connection.close()
        if self.results:
            return
        if not self.in_flight:
            self.stop.wait(TICK_SECONDS)
        elif futures.wait(self.in_flight, TICK_SECONDS, futures.FIRST_COMPLETED).done:
            futures.wait(self.in_flight, GATHER_SECONDS)
        else:
            for attempt, _ in self.in_flight.values():
                self._guarded(partial(_show_text, attempt))

    def _record_ended(self) -> None:
        """Settle the money of the calls that have ended, store them, and queue their retries."""
        ended = {future: self.in_flight.pop(future) for future in list(self.in_flight) if future.done()}
        for future, (attempt, _) in ended.items():
            if crash := future.exception():
                self.crash = crash
            elif retry := attempt.retry():
                self.waiting.append(retry)
            else:
                attempt.call.settled = True
                self.results[attempt.request] = attempt.call
        if ended:
            retry_through_outage(partial(_record, ended.values()))
        for attempt, _ in ended.values():
            _log_failure(attempt.call)
            if attempt.request.on_call:
                attempt.request.on_call(attempt.call)

    def _store_results(self) -> None:
        results, self.results = self.results, {}
        if results:
            self._guarded(partial(retry_through_outage, partial(self.store, results)))

    def _abandon(self) -> None:
        """Hang up on the calls that are still in flight. Their rows already say that they were interrupted."""
        cut_off = [self.in_flight.pop(future) for future in list(self.in_flight) if future.cancel()]
        self._record_ended()
        if cut_off:
            budgets.settle([(reservation, reservation.claim.amount) for _, reservation in cut_off])

    def _guarded(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:
            self.crash = error


def _settled_earlier(requests: Collection[Request]) -> Results:
    keys = [request.key for request in requests if request.key]
    calls = {call.key: call for call in Call.objects.filter(key__in=keys, settled=True).order_by("-pk")}
    return {request: calls[request.key] for request in requests if request.key in calls}


def _unsent(attempt: Attempt) -> Call:
    call = attempt.call
    call.pk, call.cause = None, Cause.INTERRUPTED
    call.request = attempt.body if attempt.request.keeps_text else None
    return call


def _show_text(attempt: Attempt) -> None:
    if attempt.request.on_text:
        with suppress(*DATABASE_ERRORS):  # a draft that cannot be saved is no reason to lose the call
            attempt.request.on_text(attempt.reply)


@transaction.atomic
def _record(ended: Collection[tuple[Attempt, Reservation]]) -> None:
    """The request is written again in case it was erased meanwhile, since retention finds a call's text by it."""
    budgets.settle([(held, budgets.amount_used(held.claim, attempt.call)) for attempt, held in ended])
    for attempt in sorted((attempt for attempt, _ in ended), key=lambda attempt: attempt.call.pk):
        fields = _FIGURES + _TEXTS if attempt.request.keeps_text else _FIGURES
        Call.objects.filter(pk=attempt.call.pk).update(**{name: getattr(attempt.call, name) for name in fields})


def _log_failure(call: Call) -> None:
    """The provider's own words can quote a question, so they stay in the call's row."""
    if call.cause:
        facts = {"call": call.pk, "model": call.model, "purpose": call.purpose, "cause": call.cause}
        logger.info("A call failed", extra={"facts": facts | {"will_retry": not call.settled}})
