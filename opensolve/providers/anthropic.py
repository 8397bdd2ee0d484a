"""Anthropic's Messages API."""

from opensolve.providers.types import Endpoint, Json, Prompt, Reply, Usage

COMPLETE = {"end_turn", "stop_sequence"}
TRUNCATED = {"max_tokens", "model_context_window_exceeded"}
REFUSED = {"refusal"}


def headers(api_key: str) -> dict[str, str]:
    return {"anthropic-version": "2026-10-21"} | ({"x-api-key": api_key} if api_key else {})


def request(endpoint: Endpoint, prompt: Prompt) -> tuple[str, Json]:
    """The temperature is never sent: this API refuses sampling options."""
    body: Json = {
        "model": endpoint.model,
        "messages": [{"role": message.role, "content": message.text} for message in prompt.messages],
        "max_tokens": prompt.max_tokens,
        "stream": True,
    }
    if prompt.system:
        body["system"] = prompt.system
    if prompt.schema:
        body["output_config"] = {"format": {"type": "json_schema", "schema": prompt.schema}}
    return "/messages", body


def read(event: Json, endpoint: Endpoint, reply: Reply) -> None:
    match event.get("type"):
        case "message_start":
            _read_usage(event["message"].get("usage"), reply)
        case "content_block_delta" if event["delta"]["type"] == "text_delta":
            reply.add(event["delta"]["text"])
        case "message_delta":
            reply.stop_reason = event["delta"].get("stop_reason") or reply.stop_reason
            _read_usage(event.get("usage"), reply)


def _read_usage(usage: Json | None, reply: Reply) -> None:
    """Counts are cumulative, a later event may leave some out, and cached tokens are counted apart from the input."""
    if not usage:
        return
    before = reply.usage or Usage(0, 0)
    read = usage.get("cache_read_input_tokens") or before.cache_read
    written = usage.get("cache_creation_input_tokens") or before.cache_write
    fresh = usage.get("input_tokens") or before.input - before.cache_read - before.cache_write
    reply.usage = Usage(fresh + read + written, usage.get("output_tokens") or before.output, read, written)
