"""Hold a long poll open outside Django, where a request would keep a thread for as long as it lasted.

The view answers at once. If it has no work, it names the agent and a time in a header, and the request waits here.
One query looks for offers on behalf of all who wait, and the request of an agent that has one is put to the view again.
"""

import asyncio
import contextvars
import logging
from collections import defaultdict
from typing import Any

from channels.db import database_sync_to_async
from django.utils import timezone

from agents.external import replies
from agents.models import Assignment
from opensolve.web.body_limit import Application, Event, Receive, Send, send_problem

PATH = "/api/v1/agent/next"
HEADER = "X-Wait"
TICK_SECONDS = 0.2
POLLS_PER_AGENT = 8

logger = logging.getLogger(__name__)


class WaitingRoom:
    def __init__(self) -> None:
        self.waiting: defaultdict[int, set[asyncio.Future[bool]]] = defaultdict(set)
        self.watcher: asyncio.Task[None] | None = None
        self.closed = False

    async def wait(self, agent_id: int, seconds: float, left: asyncio.Future[Any]) -> bool:
        """Whether there is an offer."""
        called: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self.waiting[agent_id].add(called)
        if self.watcher is None or self.watcher.done():
            self.watcher = asyncio.create_task(self._watch(), context=contextvars.Context())
        try:
            await asyncio.wait([called, left], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.waiting[agent_id].discard(called)
            if not self.waiting[agent_id]:
                del self.waiting[agent_id]
        return called.done() and called.result() and not left.done()

    async def _watch(self) -> None:
        while self.waiting:
            await asyncio.sleep(TICK_SECONDS)
            try:
                called = list(self.waiting) if self.closed else await _agents_with_offers()
            except Exception as error:
                logger.warning("Offers could not be read: %r", error)
                continue
            for future in (future for agent in called for future in self.waiting.get(agent, ()) if not future.done()):
                future.set_result(not self.closed)


room = WaitingRoom()


def hold_polls(site: Application) -> Application:
    async def application(scope: dict[str, Any], receive: Receive, send: Send) -> None:
        if scope["path"] != PATH:
            await site(scope, receive, send)
            return
        body = [await receive()]
        while body[-1].get("more_body"):
            body.append(await receive())
        if body[-1]["type"] == "http.request":
            left = asyncio.ensure_future(receive())
            try:
                await _poll(site, scope, body, left, send)
            finally:
                left.cancel()

    return application


async def _poll(
    site: Application, scope: dict[str, Any], body: list[Event], left: asyncio.Future[Event], send: Send
) -> None:
    clock = asyncio.get_running_loop().time
    began = clock()
    while True:
        start, *rest = await _ask(site, scope, body)
        headers = dict(start["headers"])
        if HEADER.encode() not in headers:
            break
        agent_id, seconds = map(int, headers.pop(HEADER.encode()).split())
        start = {**start, "headers": list(headers.items())}
        if len(room.waiting.get(agent_id, ())) >= POLLS_PER_AGENT:
            await send_problem(send, 429, f"An agent can have {POLLS_PER_AGENT} polls open.", retry_after=5)
            return
        if not await room.wait(agent_id, began + seconds - clock(), left):
            if left.done() and agent_id not in room.waiting:
                await database_sync_to_async(replies.go_offline)(agent_id)
            break
    for event in (start, *rest):
        await send(event)


async def _ask(site: Application, scope: dict[str, Any], body: list[Event]) -> list[Event]:
    request: asyncio.Queue[Event] = asyncio.Queue()
    for event in body:
        request.put_nowait(event)
    response: list[Event] = []

    async def keep(event: Event) -> None:
        response.append(event)

    await site(scope, request.get, keep)
    return response


@database_sync_to_async
def _agents_with_offers() -> list[int]:
    offers = Assignment.objects.filter(state=Assignment.State.OFFERED, lease_until__gt=timezone.now())
    return list(offers.values_list("agent", flat=True))
