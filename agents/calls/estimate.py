"""What calls would cost, before they are made."""

from collections.abc import Sequence
from decimal import Decimal

from agents.models import Model
from opensolve.providers.prices import cost_of
from opensolve.providers.runtimes import RUNTIMES
from opensolve.providers.types import Endpoint, Prompt, Reply, Usage

BYTES_PER_TOKEN = 4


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
