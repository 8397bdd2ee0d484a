"""Hard caps. A call first reserves the most that it can cost, and is then settled at what it did cost."""

import json
import math
import random
import threading
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import lru_cache

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from agents.calls.estimate import price_of
from agents.models import Budget, Call, Hold, Model, Scope, Tally, Unit
from agents.models.spend import BILLION
from opensolve import turns
from opensolve.batches import Batched
from opensolve.errors import TooMany
from opensolve.jobs.tasks import Interrupted
from opensolve.providers.errors import Cause
from opensolve.providers.types import Json, Prompt, Usage
from opensolve.rows import insert_each

CAUSES = {
    Scope.ROUND: Cause.ROUND_CAP,
    Scope.USER: Cause.USER_CAP,
    Scope.MODEL: Cause.MODEL_CAP,
    Scope.SITE: Cause.SITE_CAP,
}
HIDDEN_TOKENS = 500  # what a provider may add to a prompt, such as its chat template
POLL_SECONDS = 0.15
GRACE = timedelta(seconds=30)

# The provider may have gone on writing, and billing, after these.
_CUT_OFF = {Cause.TIMEOUT, Cause.INTERRUPTED, Cause.BROKEN_REPLY}


@dataclass(frozen=True)
class Claim:
    """One call's worst case, and the tallies that it counts in, each with its cap."""

    model: Model
    most: Usage
    unit: Unit
    amount: int
    caps: dict[Tally, int]


@dataclass(frozen=True)
class Order:
    """Claims to be held together, or not at all. The holds last for their calls, or for `seconds` if longer."""

    claims: Sequence[Claim]
    seconds: float = 0


def cap_of(scope: str, unit: str, model: Model | None = None) -> int:
    """In billionths of a dollar, or in tokens."""
    own = model if scope == Scope.MODEL else None
    if unit == Unit.TOKENS:
        return own.daily_tokens if own and own.daily_tokens is not None else settings.TOKEN_CAPS[scope]
    return int(BILLION * (own.daily_dollars if own and own.daily_dollars is not None else settings.DOLLAR_CAPS[scope]))


def claim_for(model: Model, prompt: Prompt, budget: Budget | None, user_id: int | None = None) -> Claim:
    """No token is shorter than a byte, and no reply longer than its limit. A budget names its own user."""
    extras = json.dumps([prompt.schema, prompt.options, *prompt.tools, *prompt.turns], default=vars)
    texts = [prompt.system, *(message.text for message in prompt.messages), extras]
    most = Usage(
        HIDDEN_TOKENS + sum(len(text.encode()) for text in texts), max([prompt.max_tokens, *_limits_in(prompt.options)])
    )
    price = price_of(model, most)
    unit, amount = (
        (Unit.TOKENS, most.input + most.output) if price is None else (Unit.DOLLARS, math.ceil(price * BILLION))
    )
    subjects = {Scope.MODEL: model.pk, Scope.SITE: 0}
    if model.is_developers:  # who pays for it
        del subjects[Scope.SITE]
    elif budget:
        subjects = {Scope.ROUND: budget.pk or 0} | ({Scope.USER: budget.user_id} if budget.user_id else {}) | subjects
    elif user_id:
        subjects = {Scope.USER: user_id} | subjects
    today = timezone.now().date()
    caps = {_tally(scope, subject, unit, today): cap_of(scope, unit, model) for scope, subject in subjects.items()}
    return Claim(model, most, unit, amount, caps if amount else {})


def caps_passed(claims: Sequence[Claim], *, with_held: bool = False) -> list[list[Scope]]:
    """For each claim by itself, the caps that it does not fit under."""
    stored = Tally.objects.filter(pk__in={tally.key for claim in claims for tally in claim.caps})
    used = {tally.key: tally.spent + tally.held * with_held for tally in stored}
    return [
        [Scope(tally.scope) for tally, cap in claim.caps.items() if used.get(tally.key, 0) + claim.amount > cap]
        for claim in claims
    ]


def shortfalls(claims: Sequence[Claim]) -> dict[Scope, bool]:
    """The caps that the claims together do not fit under, each with whether they would on a new day."""
    caps = {tally: cap for claim in claims for tally, cap in claim.caps.items()}
    spent = dict(Tally.objects.filter(pk__in=[tally.key for tally in caps]).values_list("key", "spent"))
    wanted = {tally: sum(claim.amount for claim in claims if tally in claim.caps) for tally in caps}
    return {Scope(t.scope): wanted[t] <= cap for t, cap in caps.items() if spent.get(t.key, 0) + wanted[t] > cap}


def reserve(claim: Claim, deadline: float, stop: threading.Event) -> Hold | Cause | None:
    """A hold, the cap that refuses one, or None for a call that is free.

    Most calls cost far less than they hold, so while only other holds are in the way, this waits for them to settle.
    """
    if not claim.caps:
        return None
    crowded: list[Scope] = []
    while True:
        if not crowded and (holds := try_to_hold(Order([claim]))):
            return holds[0]
        if not (crowded := caps_passed([claim], with_held=True)[0]):
            continue
        if passed := caps_passed([claim])[0]:
            return CAUSES[passed[0]]
        if time.monotonic() >= deadline:
            return CAUSES[crowded[0]]
        settle_abandoned()
        connection.close()
        if turns.pause(POLL_SECONDS * random.uniform(0.5, 1.5), stop):
            raise Interrupted


def until_tomorrow(message: str) -> TooMany:
    now = timezone.now()
    tomorrow = now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
    return TooMany(message, retry_after=(tomorrow - now).seconds + 1)


def amount_used(claim: Claim, call: Call) -> int:
    """Where the provider has not said what a call used, this errs on the high side."""
    if call.input_tokens is not None and call.output_tokens is not None:
        usage = Usage(call.input_tokens, call.output_tokens)
    elif call.cause in ("", Cause.REFUSAL):
        usage = replace(claim.most, output=min(len(call.reply.encode()), claim.most.output))
    else:
        usage = Usage(0, 0)
    if claim.unit == Unit.TOKENS:
        used = usage.input + usage.output
    else:
        used = math.ceil((call.cost if call.cost is not None else price_of(claim.model, usage) or 0) * BILLION)
    cut_off = call.cause in _CUT_OFF or (call.reply and call.cause not in ("", Cause.REFUSAL))
    return max(used, claim.amount) if cut_off else used


@transaction.atomic
def settle(used: Mapping[Hold, int]) -> None:
    _lock({key for hold in used for key in hold.tallies})
    standing = set(Hold.objects.filter(pk__in=[hold.pk for hold in used]).values_list("pk", flat=True))
    Hold.objects.filter(pk__in=standing).delete()
    _add([(key, -hold.amount, used[hold]) for hold in used if hold.pk in standing for key in hold.tallies])


@Batched
def settle_one(uses: Sequence[tuple[Hold, int]]) -> list[None]:
    settle(dict(uses))
    return [None] * len(uses)


def settle_abandoned() -> None:
    for hold in Hold.objects.filter(until__lt=timezone.now()):
        settle({hold: hold.amount})


@Batched
@transaction.atomic
def try_to_hold(orders: Sequence[Order]) -> list[list[Hold]]:
    """For each order in turn, a hold for every claim, or none if they do not all fit."""
    tallies = {tally.key: tally for order in orders for claim in order.claims for tally in claim.caps}
    if Tally.objects.filter(pk__in=tallies).count() < len(tallies):
        Tally.objects.bulk_create(sorted(tallies.values(), key=str), ignore_conflicts=True)
    taken = Counter({tally.key: tally.spent + tally.held for tally in _lock(tallies)})
    granted = [_take(order, taken) for order in orders]
    holds = insert_each([hold for holds in granted for hold in holds])
    _add([(key, hold.amount, 0) for hold in holds for key in hold.tallies])
    return granted


def _take(order: Order, taken: Counter[str]) -> list[Hold]:
    """If the order fits on top of what is `taken` of each tally, add it to that, and give its holds, unsaved."""
    wanted: Counter[str] = Counter()
    for claim in order.claims:
        wanted.update({tally.key: claim.amount for tally in claim.caps})
    if any(taken[t.key] + wanted[t.key] > cap for claim in order.claims for t, cap in claim.caps.items()):
        return []
    taken.update(wanted)
    return [
        Hold(
            tallies=[tally.key for tally in claim.caps],
            amount=claim.amount,
            until=timezone.now() + timedelta(seconds=max(order.seconds, claim.model.call_seconds)) + GRACE,
        )
        for claim in order.claims
    ]


def _add(changes: list[tuple[str, int, int]]) -> None:
    """Each is a tally's key, and what to add to its `held` and its `spent`. The ORM would take a query for each."""
    held: Counter[str] = Counter()
    spent: Counter[str] = Counter()
    for key, more_held, more_spent in changes:
        held[key] += more_held
        spent[key] += more_spent
    with connection.cursor() as cursor:
        cursor.executemany(
            'UPDATE agents_tally SET held = held + %s, spent = spent + %s WHERE "key" = %s',
            [(held[key], spent[key], key) for key in held],
        )


def _lock(keys: Collection[str]) -> list[Tally]:
    """Always in the same order, so that two calls cannot wait for each other."""
    return list(Tally.objects.select_for_update().filter(pk__in=keys).order_by("pk"))


@lru_cache(maxsize=1024)
def _tally(scope: Scope, subject: int, unit: Unit, today: date) -> Tally:
    """A blank one, which names a row and can create it."""
    day = None if scope == Scope.ROUND else today
    return Tally(key=f"{scope}:{subject}:{unit}:{day or ''}", scope=scope, subject=subject, day=day, unit=unit)


def _limits_in(options: Json) -> list[int]:
    """A model's options are merged into the request, where they can raise its limit on tokens."""
    limits = []
    for name, value in options.items():
        if isinstance(value, dict):
            limits += _limits_in(value)
        elif "token" in name.lower() and isinstance(value, int) and value < 2**31:
            limits.append(value)
    return limits
