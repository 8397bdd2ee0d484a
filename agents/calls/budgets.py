"""Prices and hard caps. A call first reserves the most that it can cost, and is then settled at what it did cost."""

import json
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from agents.models import Budget, Call, Hold, Model, Scope, Tally, Unit
from agents.models.call import BILLION
from opensolve.errors import TooMany
from opensolve.providers.errors import Cause
from opensolve.providers.prices import cost_of
from opensolve.providers.runtimes import RUNTIMES
from opensolve.providers.types import Endpoint, Json, Prompt, Reply, Usage

CAUSES = {
    Scope.ROUND: Cause.ROUND_CAP,
    Scope.USER: Cause.USER_CAP,
    Scope.MODEL: Cause.MODEL_CAP,
    Scope.SITE: Cause.SITE_CAP,
}
HIDDEN_TOKENS = 500  # what a provider may add to a prompt, such as its chat template
BYTES_PER_TOKEN = 4
GRACE = timedelta(seconds=30)

# The provider may have gone on writing, and billing, after these.
_CUT_OFF = {Cause.TIMEOUT, Cause.DEADLINE, Cause.INTERRUPTED, Cause.BROKEN_REPLY}


@dataclass(frozen=True)
class Claim:
    """One call's worst case, and the tallies that it counts in, each with its cap."""

    model: Model
    most: Usage
    unit: Unit
    amount: int
    caps: dict[Tally, int]
    budget_id: int | None


@dataclass(frozen=True)
class Reservation:
    """Permission to send one call. A call that is free needs no hold."""

    claim: Claim
    hold: Hold | None


@dataclass(frozen=True)
class Wait:
    """The claim fits under this cap, but not beside the holds of the calls in flight."""

    cap: Cause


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
    return Claim(model, most, unit, amount, caps if amount else {}, budget.pk if budget else None)


def caps_passed(claims: Sequence[Claim]) -> list[list[Scope]]:
    """For each claim by itself, the caps that it does not fit under on top of what has been spent."""
    stored = Tally.objects.filter(pk__in={tally.key for claim in claims for tally in claim.caps})
    spent = dict(stored.values_list("key", "spent"))
    return [_passed(claim, spent) for claim in claims]


def shortfalls(claims: Sequence[Claim]) -> dict[Scope, bool]:
    """The caps that the claims together do not fit under, each with whether they would on a new day."""
    caps = {tally: cap for claim in claims for tally, cap in claim.caps.items()}
    spent = dict(Tally.objects.filter(pk__in=[tally.key for tally in caps]).values_list("key", "spent"))
    wanted = {tally: sum(claim.amount for claim in claims if tally in claim.caps) for tally in caps}
    return {Scope(t.scope): wanted[t] <= cap for t, cap in caps.items() if spent.get(t.key, 0) + wanted[t] > cap}


def reserve(claims: Sequence[Claim]) -> list[Reservation | Cause | Wait]:
    """For each claim in turn: a reservation, the cap that refuses it, or the cap that it must wait for.

    Most calls cost far less than they hold, so a claim that only other holds crowd out is not refused.
    Call this in a transaction.
    """
    budgets = Budget.objects.select_for_update(no_key=True).order_by("pk")
    counted = {budget.pk: budget for budget in budgets.filter(pk__in={claim.budget_id for claim in claims})}
    tallies = _create_and_lock({tally for claim in claims for tally in claim.caps})
    spent = {tally.key: tally.spent for tally in tallies}
    taken = Counter({tally.key: tally.spent + tally.held for tally in tallies})
    outcomes: list[Reservation | Cause | Wait] = []
    for claim in claims:
        budget = counted.get(claim.budget_id or 0)
        if budget and budget.calls_left <= 0:
            outcomes.append(Cause.CALL_CAP)
        elif passed := _passed(claim, spent):
            outcomes.append(CAUSES[passed[0]])
        elif crowded := _passed(claim, taken):
            outcomes.append(Wait(CAUSES[crowded[0]]))
        else:
            outcomes.append(Reservation(claim, _hold_for(claim)))
            taken.update({tally.key: claim.amount for tally in claim.caps})
            if budget:
                budget.used_calls += 1
    if granted := [outcome for outcome in outcomes if isinstance(outcome, Reservation)]:
        Hold.objects.bulk_create(reservation.hold for reservation in granted if reservation.hold)
        for budget in counted.values():
            budget.save(update_fields=["used_calls"])
        for tally in tallies:
            Tally.objects.filter(pk=tally.key).update(held=taken[tally.key] - tally.spent)
    return outcomes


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


def settle(uses: Sequence[tuple[Reservation, int]]) -> None:
    """Release each reservation, and book the amount that its call used."""
    _release({reservation.hold: amount for reservation, amount in uses if reservation.hold})


def settle_abandoned() -> None:
    """A hold that has outlived its call belongs to a worker that died. All of it counts as spent."""
    if abandoned := list(Hold.objects.filter(until__lt=timezone.now())):
        _release({hold: hold.amount for hold in abandoned})


def estimate_cost(model: Model, prompts: Sequence[Prompt], reply_tokens: int) -> Decimal | None:
    """In US dollars, or None where the price is unknown."""
    if not prompts:
        return Decimal(0)
    texts = (text for prompt in prompts for text in (prompt.system, *(message.text for message in prompt.messages)))
    # Priced as one typical call, since some providers charge more for a very long one.
    typical = Usage(sum(len(text.encode()) for text in texts) // (BYTES_PER_TOKEN * len(prompts)), reply_tokens)
    each = price_of(model, typical)
    return None if each is None else each * len(prompts)


def price_of(model: Model, usage: Usage) -> Decimal | None:
    endpoint = Endpoint(RUNTIMES[model.runtime], model.address, model.model)
    return cost_of(Reply(usage=usage), endpoint, model.input_price, model.output_price)


def _passed(claim: Claim, used: Mapping[str, int]) -> list[Scope]:
    return [Scope(tally.scope) for tally, cap in claim.caps.items() if used.get(tally.key, 0) + claim.amount > cap]


def _hold_for(claim: Claim) -> Hold | None:
    until = timezone.now() + timedelta(seconds=claim.model.call_seconds) + GRACE
    return Hold(tallies=[tally.key for tally in claim.caps], amount=claim.amount, until=until) if claim.caps else None


@transaction.atomic
def _release(used: Mapping[Hold, int]) -> None:
    """A hold that is already gone was released by someone else, and is not booked twice."""
    tallies = _lock({key for hold in used for key in hold.tallies})
    rows = Hold.objects.filter(pk__in=[hold.pk for hold in used])
    standing = set(rows.values_list("pk", flat=True))
    rows.delete()
    for tally in tallies:
        holds = [hold for hold in used if hold.pk in standing and tally.key in hold.tallies]
        tally.held -= sum(hold.amount for hold in holds)
        tally.spent += sum(used[hold] for hold in holds)
        tally.save(update_fields=["held", "spent"])


def _create_and_lock(tallies: Collection[Tally]) -> list[Tally]:
    keys = [tally.key for tally in tallies]
    if Tally.objects.filter(pk__in=keys).count() < len(keys):
        Tally.objects.bulk_create(sorted(tallies, key=str), ignore_conflicts=True)
    return _lock(keys)


def _lock(keys: Collection[str]) -> list[Tally]:
    """Always in the same order, so that two calls cannot wait for each other."""
    return list(Tally.objects.select_for_update().filter(pk__in=keys).order_by("pk"))


@lru_cache(maxsize=1024)
def _tally(scope: Scope, subject: int, unit: Unit, today: date) -> Tally:
    """An unsaved tally, which names a row and can create it."""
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
