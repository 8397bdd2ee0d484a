"""One attempt at one call, over HTTP. This is the only module that talks to providers."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol
from urllib.parse import urlsplit

import httpx
from httpx_sse import EventSource

from opensolve.providers import anthropic, chat, gemini, moderation, responses
from opensolve.providers.errors import Cause, ProviderError, error_from_response
from opensolve.providers.types import Endpoint, Json, Prompt, Reply, ToolCall
from opensolve.text.untrusted import storable

MAX_REPLY_CHARACTERS = 100_000
MAX_REPLY_BYTES = 32 * 2**20  # on the wire, where each token has an envelope and reasoning counts too
LINGER_SECONDS = 0.05


class Adapter(Protocol):
    # The provider's stop reasons, by meaning. Any other is a failure.
    COMPLETE: set[str]
    TRUNCATED: set[str]
    REFUSED: set[str]
    CALLING: set[str]

    def headers(self, api_key: str) -> dict[str, str]: ...
    def request(self, endpoint: Endpoint, prompt: Prompt) -> tuple[str, Json]: ...
    def read(self, event: Json, endpoint: Endpoint, reply: Reply) -> None: ...
    def tool_calls(self, parts: list[Json]) -> list[ToolCall]: ...


ADAPTERS: dict[str, Adapter] = {
    "chat": chat,
    "responses": responses,
    "anthropic": anthropic,
    "gemini": gemini,
    "moderation": moderation,
}


def new_client() -> httpx.AsyncClient:
    """Only connecting has a timeout of its own: a reply that drips would never trip one on reading."""
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=20)  # lanes limit the calls
    return httpx.AsyncClient(timeout=httpx.Timeout(None, connect=10), limits=limits)


def build_request(endpoint: Endpoint, prompt: Prompt) -> tuple[str, Json]:
    path, body = ADAPTERS[endpoint.runtime.protocol].request(endpoint, prompt)
    return endpoint.base_url + path, _merged(body, prompt.options)


async def complete(client: httpx.AsyncClient, endpoint: Endpoint, prompt: Prompt, reply: Reply, seconds: float) -> None:
    """Stream the model's reply into `reply`, within `seconds` in all, or raise ProviderError."""
    adapter = ADAPTERS[endpoint.runtime.protocol]
    url, body = build_request(endpoint, prompt)
    reply.parts = [] if prompt.tools else None
    with _as_provider_errors(endpoint):
        headers = adapter.headers(endpoint.api_key)
        async with asyncio.timeout(seconds), client.stream("POST", url, headers=headers, json=body) as response:
            async for event in _events(response):
                adapter.read(event, endpoint, reply)
                if reply.length > MAX_REPLY_CHARACTERS:
                    reply.cut_to(MAX_REPLY_CHARACTERS)
                    return
        _check_ending(adapter, reply)


async def list_models(client: httpx.AsyncClient, endpoint: Endpoint, seconds: float) -> list[str]:
    protocol = endpoint.runtime.protocol
    one_page = {"anthropic": {"limit": 1000}, "gemini": {"pageSize": 1000}}.get(protocol)
    with _as_provider_errors(endpoint):
        headers = ADAPTERS[protocol].headers(endpoint.api_key)
        url = f"{endpoint.base_url}/models"
        async with asyncio.timeout(seconds), client.stream("GET", url, headers=headers, params=one_page) as response:
            listing = await _whole_body(response)
        if protocol == "gemini":
            return [model["name"].removeprefix("models/") for model in listing["models"]]
        models = listing if isinstance(listing, list) else listing["data"]  # Together sends a bare list
        return [str(model["id"]) for model in models or []]


async def _events(response: httpx.Response) -> AsyncIterator[Json]:
    if not response.is_success or "text/event-stream" not in response.headers.get("content-type", "").lower():
        yield await _whole_body(response)  # some servers ignore the request for a stream
        return
    # An event stream is UTF-8, whatever charset a proxy has put in the header.
    bounded = httpx.Response(200, headers={"content-type": "text/event-stream"}, content=_bounded(response))
    messages = EventSource(bounded).aiter_sse()
    async for message in messages:
        if message.data.strip() == "[DONE]":
            await _read_to_the_end(messages)
            return
        if message.data.strip():
            event = json.loads(message.data)
            if event.get("error"):
                raise error_from_response(200, {}, event)
            yield event


async def _read_to_the_end(messages: AsyncIterator[object]) -> None:
    """Only then can the connection serve another call. The wait is brief, since a proxy may hold the stream open."""
    with suppress(TimeoutError, httpx.HTTPError, ProviderError):
        async with asyncio.timeout(LINGER_SECONDS):
            async for _ in messages:
                pass


async def _whole_body(response: httpx.Response) -> Any:
    content = b"".join([chunk async for chunk in _bounded(response)])
    try:
        body: Any = json.loads(content)
    except ValueError:
        if response.is_success:
            raise
        body = content[:2000].decode(errors="replace")
    if not response.is_success or (isinstance(body, dict) and body.get("error")):
        raise error_from_response(response.status_code, response.headers, body)
    return body


async def _bounded(response: httpx.Response) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.aiter_bytes():
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise ProviderError(Cause.BROKEN_REPLY, f"The reply passed {MAX_REPLY_BYTES:,} bytes.", retry=False)
        yield chunk


def _check_ending(adapter: Adapter, reply: Reply) -> None:
    if reply.refused or reply.stop_reason in adapter.REFUSED:
        raise ProviderError(Cause.REFUSAL, f"Stop reason: {reply.stop_reason}")
    if reply.stop_reason in adapter.TRUNCATED:
        reply.truncated = True
        return
    reply.tool_calls = adapter.tool_calls(reply.parts or [])
    if reply.stop_reason not in adapter.COMPLETE and not (reply.tool_calls and reply.stop_reason in adapter.CALLING):
        raise ProviderError(Cause.BROKEN_REPLY, f"Stop reason: {reply.stop_reason or 'none'}")


@contextmanager
def _as_provider_errors(endpoint: Endpoint) -> Iterator[None]:
    """Let only ProviderError out, and never one that holds the key."""
    key = endpoint.api_key
    _check_endpoint(endpoint)
    try:
        yield
        return
    except ProviderError as raised:
        error = raised
    except TimeoutError:
        error = ProviderError(Cause.TIMEOUT)
    except (httpx.RemoteProtocolError, httpx.ReadError, httpx.DecodingError) as raised:
        error = ProviderError(Cause.BROKEN_REPLY, repr(raised))
    except (httpx.HTTPError, httpx.InvalidURL) as raised:
        error = ProviderError(Cause.UNAVAILABLE, repr(raised))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as raised:
        error = ProviderError(Cause.BROKEN_REPLY, f"Not in the provider's format: {raised}")
    if error.cause == Cause.BAD_KEY:
        detail = ""  # providers quote parts of a key that they reject
    else:
        detail = storable(error.detail.replace(key, "[key]") if key else error.detail)[:500]
    raise ProviderError(error.cause, detail, retry=error.retry, wait=error.wait) from None


def _check_endpoint(endpoint: Endpoint) -> None:
    key = endpoint.api_key
    if not (key.isascii() and key.isprintable()) or key != key.strip():
        raise ProviderError(Cause.BAD_KEY, "The key holds characters that no key has.")
    try:
        _ = urlsplit(endpoint.base_url).port
    except ValueError:
        raise ProviderError(Cause.UNAVAILABLE, "base_url is not a valid address.", retry=False) from None


def _merged(body: Json, options: Json) -> Json:
    merged = dict(body)
    for name, value in options.items():
        both_tables = isinstance(value, dict) and isinstance(body.get(name), dict)
        merged[name] = _merged(body[name], value) if both_tables else value
    return merged
