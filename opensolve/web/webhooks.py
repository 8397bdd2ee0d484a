"""One attempt to deliver a message to a user's address, signed as in Standard Webhooks."""

import asyncio
import base64
import json
import secrets
from dataclasses import dataclass
from typing import Any

import httpx
from django.db import connection
from django.utils import timezone
from standardwebhooks import Webhook

from opensolve import event_loop
from opensolve.providers.errors import Cause, ProviderError
from opensolve.security import outbound

SECONDS = 30
MAX_REPLY_BYTES = 2**20
GONE = 410


@dataclass(frozen=True)
class Receipt:
    status: int
    headers: httpx.Headers
    body: bytes


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def send(url: str, secret: str, *, id: str, type: str, data: dict[str, Any], seconds: float = SECONDS) -> Receipt:
    """Raises ProviderError if no whole reply comes. A retry keeps its `id`."""
    now = timezone.now()
    body = json.dumps({"type": type, "timestamp": now.isoformat(), "data": data})
    headers = {
        "content-type": "application/json",
        "accept-encoding": "identity",
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(id, now, body),
    }
    connection.close()
    try:
        return event_loop.submit(_post(url, headers, body, min(seconds, SECONDS))).result()
    except outbound.Blocked:
        raise ProviderError(Cause.BLOCKED) from None
    except TimeoutError:
        raise ProviderError(Cause.TIMEOUT, retry=True) from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise ProviderError(Cause.UNAVAILABLE, repr(error)[:300]) from None


async def _post(url: str, headers: dict[str, str], body: str, seconds: float) -> Receipt:
    reply = bytearray()
    async with (
        asyncio.timeout(seconds),
        outbound.client().stream("POST", url, headers=headers, content=body) as response,
    ):
        async for piece in response.aiter_raw():  # never decompressed, so its size is what it seems
            reply += piece
            if len(reply) > MAX_REPLY_BYTES:
                raise ProviderError(Cause.BROKEN_REPLY, f"The reply passed {MAX_REPLY_BYTES:,} bytes.", retry=False)
    return Receipt(response.status_code, response.headers, bytes(reply))
