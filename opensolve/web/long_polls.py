"""Hold long polls open outside Django, where each request would occupy a thread for as long as it lasted.

The view responds at once. If it has nothing yet, it adds `long_poll_headers`, and the request waits here.
One periodic query checks all the waiting requests of a route, and those that are ready are sent to the view again.
"""

import asyncio
import contextvars
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any

from channels.db import database_sync_to_async

from opensolve.web.request_limits import Application, Event, Receive, Send, send_problem

TICK_SECONDS = 0.2
POLLS_EACH = 8
LONGEST_WAIT = 50  # many proxies give up after a minute

_HEADER = "X-Wait"

logger = logging.getLogger(__name__)
closing = False  # set when the server stops, so that open polls do not delay it


def long_poll_headers(subject: int, seconds: int) -> dict[str, str]:
    return {_HEADER: f"{subject} {seconds}"}


class Room:
    """A route's waiting polls. `ready` filters their subjects; `on_leaving` gets one whose last poll disconnects."""

    def __init__(
        self, path: str, ready: Callable[[list[int]], list[int]], on_leaving: Callable[[int], None] | None = None
    ) -> None:
        self.path, self.ready, self.on_leaving = path, ready, on_leaving
        self.waiting: defaultdict[int, set[asyncio.Future[bool]]] = defaultdict(set)
        self.watcher: asyncio.Task[None] | None = None

    async def wait(self, subject: int, seconds: float, left: asyncio.Future[Any]) -> bool:
        """Wait until the subject is ready, time runs out or the client disconnects. Return whether it is ready."""
        called: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self.waiting[subject].add(called)
        if self.watcher is None or self.watcher.done():
            self.watcher = asyncio.create_task(self._watch(), context=contextvars.Context())
        try:
            await asyncio.wait([called, left], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.waiting[subject].discard(called)
            if not self.waiting[subject]:
                del self.waiting[subject]
        if left.done() and self.on_leaving and subject not in self.waiting:
            await database_sync_to_async(self.on_leaving)(subject)
        return called.done() and called.result() and not left.done()

    async def _watch(self) -> None:
        while self.waiting:
            await asyncio.sleep(TICK_SECONDS)
            subjects = list(self.waiting)
            try:
                called = subjects if closing else await database_sync_to_async(self.ready)(subjects)
            except Exception as error:
                logger.warning("The long polls of %s could not be checked: %r", self.path, error)
                continue
            for future in (future for each in called for future in self.waiting.get(each, ()) if not future.done()):
                future.set_result(not closing)


def hold_polls(site: Application, rooms: list[Room]) -> Application:
    async def application(scope: dict[str, Any], receive: Receive, send: Send) -> None:
        room = next((room for room in rooms if scope["path"].startswith(room.path)), None)
        if room is None:
            await site(scope, receive, send)
            return
        body = [await receive()]
        while body[-1].get("more_body"):
            body.append(await receive())
        if body[-1]["type"] == "http.request":
            left = asyncio.ensure_future(receive())
            try:
                await _poll(room, lambda: _call_view(site, scope, body), left, send)
            finally:
                left.cancel()

    return application


async def _poll(room: Room, ask: Callable[[], Awaitable[list[Event]]], left: asyncio.Future[Event], send: Send) -> None:
    clock = asyncio.get_running_loop().time
    began = clock()
    while True:
        start, *rest = await ask()
        headers = dict(start["headers"])
        if _HEADER.encode() not in headers:
            break
        subject, seconds = map(int, headers.pop(_HEADER.encode()).split())
        start = {**start, "headers": list(headers.items())}
        if len(room.waiting.get(subject, ())) >= POLLS_EACH:
            await send_problem(send, 429, f"At most {POLLS_EACH} such polls can be open at once.", retry_after=5)
            return
        if not await room.wait(subject, began + seconds - clock(), left):
            break
    for event in (start, *rest):
        await send(event)


async def _call_view(site: Application, scope: dict[str, Any], body: list[Event]) -> list[Event]:
    request: asyncio.Queue[Event] = asyncio.Queue()
    for event in body:
        request.put_nowait(event)
    response: list[Event] = []

    async def keep(event: Event) -> None:
        response.append(event)

    await site(scope, request.get, keep)
    return response
