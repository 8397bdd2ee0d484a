"""One event loop per process, on which threads run their network traffic and share its connections."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

_loop = asyncio.new_event_loop()
_thread = threading.Thread(target=_loop.run_forever, name="network", daemon=True)
_starting = threading.Lock()


def submit(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    with _starting:
        if not _thread.is_alive():
            _thread.start()
    return asyncio.run_coroutine_threadsafe(coroutine, _loop)
