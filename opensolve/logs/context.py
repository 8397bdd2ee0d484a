"""What the present thread is working on, for every line that it logs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

_ROUNDS_GROUP = re.compile(r"(?:round|beside)-(\d+)")  # the arena's `Round.group` and `Round.side_group`


@dataclass
class Work:
    facts: dict[str, object] = field(default_factory=dict)
    keys: set[str] = field(default_factory=set)


process = Work()
_job: ContextVar[Work] = ContextVar("job")


def current() -> Work:
    return _job.get(process)


@contextmanager
def in_job(name: str, group: str) -> Iterator[None]:
    work = Work({"job": name})
    if round := _ROUNDS_GROUP.fullmatch(group):
        work.facts["round"] = int(round[1])
    token = _job.set(work)
    try:
        yield
    finally:
        _job.reset(token)


def conceal(key: str) -> None:
    """Within a job, only until that ends: a developer chooses their key, and could otherwise blank out any word."""
    current().keys.add(key)
