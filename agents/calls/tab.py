"""The accounts of calls that are made within a request, and of which no text is kept.

Someone is waiting, so their holds are taken together before the calls, and settled together after them.
"""

import threading
from collections.abc import Sequence

from django.conf import settings

from agents.calls import budgets
from agents.calls.budgets import Claim, Order
from agents.models import Call, Hold, Model, Scope
from opensolve.providers.errors import Cause
from opensolve.providers.types import Endpoint, Prompt

_KEPT = ("model", "purpose", "settled", "seconds", "truncated", "cause", "input_tokens", "output_tokens", "cost")


class Tab:
    """It stands in for a `Ledger`."""

    def __init__(self, user_id: int | None) -> None:
        self.user_id = user_id
        self.calls: list[Call] = []
        self._foreseen: list[tuple[Prompt, Claim]] = []
        self._prepaid: list[tuple[Claim, Hold]] = []
        self._used: dict[Hold, int] = {}
        self._crowded = False
        self._lock = threading.Lock()

    def prepay(self, calls: Sequence[tuple[Model, Prompt]], seconds: float) -> dict[Scope, bool]:
        """Hold for all the calls, or else give their `shortfalls`. With neither, each call waits its turn."""
        self._foreseen = [(prompt, self.claim_for(model, prompt)) for model, prompt in calls]
        paid = [claim for _, claim in self._foreseen if claim.caps]
        holds = budgets.try_to_hold(Order(paid, seconds)) if paid else []
        self._prepaid = list(zip(paid, holds, strict=False))
        return {} if len(holds) == len(paid) else budgets.shortfalls(paid)

    def claim_for(self, model: Model, prompt: Prompt) -> Claim:
        """For the first try of a call that `prepay` was told of, the claim that it made."""
        with self._lock:
            for place, (foreseen, claim) in enumerate(self._foreseen):
                if foreseen is prompt and claim.model is model:
                    del self._foreseen[place]
                    return claim
        return budgets.claim_for(model, prompt, None, self.user_id)

    def reserve(self, claim: Claim, deadline: float, stop: threading.Event) -> Hold | Cause | None:
        if not claim.caps:
            return None
        with self._lock:
            for place, (paid, hold) in enumerate(self._prepaid):
                if paid is claim:
                    del self._prepaid[place]
                    return hold
        if holds := budgets.try_to_hold(Order([claim], settings.REVIEW_SECONDS)):
            return holds[0]
        self._settle_from_now_on()
        return budgets.reserve(claim, deadline, stop)

    def begin(self, call: Call, endpoint: Endpoint, prompt: Prompt) -> None:
        """Nothing is stored until the tab is closed."""

    def settle(self, call: Call, claim: Claim, hold: Hold | None) -> None:
        with self._lock:
            self.calls.append(call)
            if hold:
                self._used[hold] = budgets.amount_used(claim, call)
        if self._crowded:
            self._settle_from_now_on()

    def record(self, call: Call) -> None:
        """Nothing is stored until the tab is closed."""

    def _settle_from_now_on(self) -> None:
        """A call is waiting for room, which the others' holds may be taking up."""
        with self._lock:
            self._crowded, used, self._used = True, self._used, {}
        budgets.settle(used)

    @staticmethod
    def close_all(tabs: Sequence["Tab"]) -> None:
        """Call this in a transaction."""
        unused = {hold: 0 for tab in tabs for _, hold in tab._prepaid}
        budgets.settle(unused | {hold: used for tab in tabs for hold, used in tab._used.items()})
        Call.objects.bulk_create(
            Call(**{name: getattr(call, name) for name in _KEPT}) for tab in tabs for call in tab.calls
        )
