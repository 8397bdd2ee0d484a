"""Pushes to websockets. They are a convenience: a socket that misses one reads the state again when it reconnects."""

import asyncio
import logging
from typing import Any

from channels.layers import InMemoryChannelLayer, get_channel_layer

from opensolve import event_loop

logger = logging.getLogger(__name__)
_in_order = asyncio.Lock()


def publish(group: str, message: dict[str, Any]) -> None:
    """Send without waiting. Messages from one process arrive in the order in which they were published."""
    event_loop.submit(_send(group, message))


async def _send(group: str, message: dict[str, Any]) -> None:
    layer = get_channel_layer()
    assert layer is not None
    async with _in_order:
        try:
            await layer.group_send(group, message)
        except Exception as error:
            logger.warning("A live update was dropped: %r", error)


class EmbeddedChannelLayer(InMemoryChannelLayer):
    """The in-memory layer is not thread-safe, so sends are handed to the loop that serves the sockets."""

    server_loop: asyncio.AbstractEventLoop | None = None

    def __init__(self) -> None:
        super().__init__(capacity=1000)

    async def group_add(self, group: str, channel: str) -> None:
        self.server_loop = asyncio.get_running_loop()
        await super().group_add(group, channel)

    async def group_send(self, group: str, message: dict[str, Any]) -> None:
        if group in self.groups and self.server_loop and self.server_loop.is_running():
            await asyncio.wrap_future(
                asyncio.run_coroutine_threadsafe(super().group_send(group, message), self.server_loop)
            )
