"""How `call_model` keeps the accounts of a job's calls: each step is stored at once, with the request and the reply."""

import threading

from agents.calls import spending
from agents.calls.spending import Claim
from agents.models import Budget, Call, Hold, Model
from opensolve.jobs.outages import persist
from opensolve.providers import client
from opensolve.providers.errors import Cause
from opensolve.providers.types import Endpoint, Prompt


class Ledger:
    """Its methods are called in this order, for each try."""

    def __init__(self, budget: Budget | None) -> None:
        self.budget = budget

    def claim_for(self, model: Model, prompt: Prompt) -> Claim:
        return spending.claim_for(model, prompt, self.budget)

    def reserve(self, claim: Claim, deadline: float, stop: threading.Event) -> Hold | Cause | None:
        return spending.reserve(claim, deadline, stop)

    def begin(self, call: Call, endpoint: Endpoint, prompt: Prompt) -> None:
        """Stored first, so that a call cut off by a crash is still there."""
        call.request = client.build_request(endpoint, prompt)[1]
        call.save()

    def settle(self, call: Call, claim: Claim, hold: Hold | None) -> None:
        """However the try ended."""
        if hold:
            persist(lambda: spending.settle({hold: spending.amount_used(claim, call)}))

    def record(self, call: Call) -> None:
        persist(call.save)
