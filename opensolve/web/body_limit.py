"""Refuse an oversized or unreadable request as it arrives. Django would first copy all of it to disk."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from django.conf import settings

from opensolve.web.heads import fault_in_head
from opensolve.web.problems import problem

Event = Mapping[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]
Application = Callable[[dict[str, Any], Receive, Send], Awaitable[None]]


def limit_body(application: Application) -> Application:
    async def limited(scope: dict[str, Any], receive: Receive, send: Send) -> None:
        if fault := fault_in_head(scope):
            await send_problem(send, *fault)
            return
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        received = 0

        async def receive_within_limit() -> Event:
            nonlocal received
            event = await receive()
            received += len(event.get("body", b""))
            if max(declared, received) <= limit:
                return event
            await send_problem(send, 413, f"The request is larger than {limit:,} bytes.")
            return {"type": "http.disconnect"}

        await application(scope, receive_within_limit, send)

    return limited


async def send_problem(send: Send, status: int, detail: str, *, retry_after: int | None = None) -> None:
    refusal = problem(status, detail)
    if retry_after:
        refusal["Retry-After"] = retry_after
    headers = [(name.encode(), value.encode()) for name, value in refusal.items()]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": refusal.content})
