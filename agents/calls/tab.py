"""The accounts of calls that are made within a request, and of which no text is kept.

Someone is waiting, so their holds are taken together before the calls, and settled together after them.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from django.conf import settings
from django.db import transaction

from agents.calls import spending
from agents.calls.spending import Claim
from agents.models import Call, Hold, Model
from opensolve.providers.errors import Cause
from opensolve.providers.types import Prompt

_KEPT = ("model", "purpose", "settled", "seconds", "truncated", "cause", "input_tokens", "output_tokens", "cost")
_one_writer = threading.RLock()


@contextmanager
def writing() -> Iterator[None]:
    """A transaction. SQLite's writers sleep and try again, so those of one process go faster if they queue here."""
    with _one_writer if settings.EMBEDDED else nullcontext(), transaction.atomic():
        yield


class Tab:
    def __init__(self, user_id: int | None) -> None:
        self.user_id = user_id
        self.calls: list[Call] = []
        self._prepaid: list[tuple[Claim, Hold]] = []
        self._used: dict[Hold, int] = {}
        self._crowded = False
        self._lock = threading.Lock()

    def claim_for(self, model: Model, prompt: Prompt) -> Claim:
        return spending.claim_for(model, prompt, None, self.user_id)

    def prepay(self, claims: Sequence[Claim], seconds: float) -> bool:
        """Whether they all fit. If not, each call waits its turn, or is refused, for itself."""
        paid = [claim for claim in claims if claim.caps]
        holds = spending.try_to_hold(paid, seconds) if paid else []
        self._prepaid = list(zip(paid, holds, strict=False))
        return len(holds) == len(paid)

    def reserve(self, claim: Claim, deadline: float, stop: threading.Event) -> Hold | Cause | None:
        if not claim.caps:
            return None
        with self._lock:
            for place, (paid, hold) in enumerate(self._prepaid):
                if paid == claim:
                    del self._prepaid[place]
                    return hold
        with writing():
            holds = spending.try_to_hold([claim], settings.REVIEW_SECONDS)
        if holds:
            return holds[0]
        self._settle_from_now_on()
        return spending.reserve(claim, deadline, stop)

    def settle(self, hold: Hold, used: int) -> None:
        with self._lock:
            self._used[hold] = used
        if self._crowded:
            self._settle_from_now_on()

    def _settle_from_now_on(self) -> None:
        """A call is waiting for room, which the others' holds may be taking up."""
        with self._lock:
            self._crowded, used, self._used = True, self._used, {}
        with writing():
            spending.settle(used)

    def close(self) -> None:
        """Call this in `writing`."""
        spending.settle(self._used | {hold: 0 for _, hold in self._prepaid})
        Call.objects.bulk_create(Call(**{name: getattr(call, name) for name in _KEPT}) for call in self.calls)
