"""Let a command wait for its jobs, and do them itself whenever no other process is working."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from opensolve.jobs.models import worker_is_alive
from opensolve.jobs.worker import Worker


def attend(unfinished: Callable[[], bool], *, on_interrupt: Callable[[], None]) -> None:
    """`unfinished` is called ten times a second, and may show progress."""
    own_worker = None
    with ExitStack() as stack:
        try:
            while unfinished():
                if own_worker is None and not worker_is_alive():
                    own_worker = stack.enter_context(Worker())
                time.sleep(0.1)
            if own_worker:
                own_worker.drain()
        except KeyboardInterrupt:
            on_interrupt()
            raise
