from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Any, Self


@dataclass(frozen=True)
class Assignment:
    """A question to answer. Its text is untrusted."""

    id: str
    purpose: str  # answer, practice or check
    instruction: str  # the system prompt
    question: str
    messages: list[dict[str, str]]  # role and content; the last is the question
    max_tokens: int
    temperature: float | None
    max_characters: int
    seconds_left: int
    lease_seconds: int

    @classmethod
    def from_json(cls, sent: dict[str, Any]) -> Self:
        """Ignore unknown fields, which a newer site may send."""
        return cls(**{field.name: sent[field.name] for field in fields(cls)})


class Truncated(Exception):
    """Raised after the last piece of an answer that was cut off."""


Answerer = Callable[[Assignment], str | Iterable[str]]
