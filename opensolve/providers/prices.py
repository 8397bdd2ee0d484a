"""What a call cost, in US dollars."""

from decimal import Decimal

import genai_prices

from opensolve.providers.types import Endpoint, Reply


def cost_of(
    reply: Reply, endpoint: Endpoint, input_price: Decimal | None = None, output_price: Decimal | None = None
) -> Decimal | None:
    """The operator's prices per million tokens come first, then the provider's own figure, then the price list.

    None means unknown, which is not the same as free.
    """
    usage = reply.usage
    if input_price is not None and output_price is not None:
        return (usage.input * input_price + usage.output * output_price) / 1_000_000 if usage else None
    if reply.cost is not None:
        return Decimal(str(reply.cost))
    if endpoint.runtime.free:
        return Decimal(0)
    if usage is None:
        return None
    tokens = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    model = endpoint.model.removeprefix("models/")  # as Google's own list of models writes it
    try:
        if endpoint.runtime.price_list:
            return genai_prices.calc_price(tokens, model, provider_id=endpoint.runtime.price_list).total_price
        return genai_prices.calc_price(tokens, model, provider_api_url=endpoint.base_url).total_price
    except (LookupError, ValueError):
        return None
