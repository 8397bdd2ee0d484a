"""How `call_model` keeps the accounts of a job's calls: each step is stored at once, with the request and the reply."""

import threading
from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.db.models import F

from agents.calls.budgets import Claim, amount_used, claim_for, reserve, settle_one
from agents.models import Budget, Call, Hold, Model
from opensolve.batches import Batched
from opensolve.jobs.outages import persist
from opensolve.providers import client
from opensolve.providers.errors import Cause
from opensolve.providers.types import Endpoint, Prompt
from opensolve.rows import insert_each, update_each

_BEGINNING = {"id", "model", "budget", "purpose", "key", "started_at", "request"}
_OUTCOME = [field.name for field in Call._meta.concrete_fields if field.name not in _BEGINNING]


@Batched
def settled_call(keys: Sequence[str]) -> list[Call | None]:
    """The last word for each piece of work, if it has had one."""
    found = {call.key: call for call in Call.objects.filter(key__in=keys, settled=True).order_by("-pk")}
    return [found.get(key) for key in keys]


@Batched
@transaction.atomic
def count_call(budgets: Sequence[int]) -> list[bool]:
    """Count a call against each budget that has room for it."""
    locked = Budget.objects.select_for_update(no_key=True).filter(pk__in=budgets).order_by("pk")
    left = Counter({budget.pk: budget.calls_left for budget in locked})
    taken: Counter[int] = Counter()
    granted = []
    for pk in budgets:
        granted.append(taken[pk] < left[pk])
        taken[pk] += granted[-1]
    for pk, count in taken.items():
        Budget.objects.filter(pk=pk).update(used_calls=F("used_calls") + count)
    return granted


@Batched
@transaction.atomic
def _insert(calls: Sequence[Call]) -> list[None]:
    insert_each(calls)
    return [None] * len(calls)


@Batched
@transaction.atomic
def _update(calls: Sequence[Call]) -> list[None]:
    update_each(sorted(calls, key=lambda call: call.pk), _OUTCOME)
    # Retention finds the calls that hold text by their requests, so one that was erased in flight gets its own back.
    erased = set(
        Call.objects.filter(pk__in=[call.pk for call in calls], request__isnull=True).values_list("pk", flat=True)
    )
    update_each([call for call in calls if call.pk in erased], ["request"])
    return [None] * len(calls)


class Ledger:
    """Its methods are called in this order, for each try."""

    def __init__(self, budget: Budget | None) -> None:
        self.budget = budget

    def claim_for(self, model: Model, prompt: Prompt) -> Claim:
        return claim_for(model, prompt, self.budget)

    def reserve(self, claim: Claim, deadline: float, stop: threading.Event) -> Hold | Cause | None:
        return reserve(claim, deadline, stop)

    def begin(self, call: Call, endpoint: Endpoint, prompt: Prompt) -> None:
        """Stored first, so that a call cut off by a crash is still there."""
        call.request = client.build_request(endpoint, prompt)[1]
        _insert(call)

    def settle(self, call: Call, claim: Claim, hold: Hold | None) -> None:
        """However the try ended."""
        if hold:
            persist(lambda: settle_one((hold, amount_used(claim, call))))

    def record(self, call: Call) -> None:
        persist(lambda: _update(call) if call.pk else call.save())
