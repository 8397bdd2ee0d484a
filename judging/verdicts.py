"""Parse a judge's verdict from its reply. An ambiguous reply raises `Unreadable`, and is never guessed at."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from judging.blinding.reasoning import strip_drafts
from opensolve.text.untrusted import storable

TIE_BELOW_CONFIDENCE = 0.5
MAX_REASON = 1000
MAX_OBJECTS = 200


class Choice(StrEnum):
    """A is the answer that was shown first."""

    A = "A"
    B = "B"
    TIE = "tie"
    BOTH_BAD = "both_bad"

    @property
    def score(self) -> float:
        """The share of the win that goes to A."""
        return {Choice.A: 1.0, Choice.B: 0.0}.get(self, 0.5)


class Unreadable(Exception):
    pass


@dataclass(frozen=True)
class Verdict:
    stated: Choice
    reason: str = ""
    confidence: float | None = None
    probability: float | None = None  # that A is better, from a judge that gives one token

    @property
    def choice(self) -> Choice:
        unsure = self.confidence is not None and self.confidence < TIE_BELOW_CONFIDENCE
        return Choice.TIE if unsure else self.stated

    @property
    def score(self) -> float:
        """The share of the win that goes to A."""
        return self.choice.score if self.probability is None else self.probability


_CHOICES = {"a": Choice.A, "b": Choice.B, "tie": Choice.TIE, "draw": Choice.TIE, "bothbad": Choice.BOTH_BAD}
_CONFIDENCE_WORDS = {"very low": 0.1, "low": 0.25, "medium": 0.6, "high": 0.9, "very high": 0.95}
_OBJECT_START = re.compile(r'\{\s*"')


def parse_verdict(reply: str, shown: str = "") -> Verdict:
    """`shown` is the untrusted text that the judge read. A verdict that is merely quoted from there is ignored."""
    verdicts = [_verdict(fields) for fields in own_objects(reply, shown, "choice")]
    if len({verdict.stated for verdict in verdicts}) != 1:
        raise Unreadable("The verdicts conflict." if verdicts else "There is no verdict.")
    return verdicts[-1]


def own_objects(reply: str, shown: str, key: str) -> list[dict[str, Any]]:
    """The JSON objects with this key that the model wrote for itself, and did not quote from `shown`."""
    field = re.compile(rf'"(?<!\\"){key}"\s*:', re.IGNORECASE)  # a leading literal quote makes the search fast
    text = _without_reasoning(reply, key)
    found = list(_objects_with(key, text))
    if len(field.findall(text)) != len(found):
        raise Unreadable("A verdict is broken or cut off.")
    planted = [fields for fields, _ in _objects_with(key, shown)] if found and field.search(shown) else []
    read = _unspaced(shown)
    # A reply that is only a bare choice always counts, or an answer could void every verdict by listing them all.
    return [
        fields
        for fields, source in found
        if (fields not in planted and _unspaced(source) not in read) or (_is_bare(fields) and source == text)
    ]


def verdict_from_logprobs(logprobs: Mapping[str, float]) -> Verdict:
    """Compare the probabilities of the tokens A and B. Such a verdict has no written reason."""
    a, b = (sum(math.exp(value) for token, value in logprobs.items() if token.strip() == letter) for letter in "AB")
    if a + b < 0.1:
        raise Unreadable("The judge was not about to say A or B.")
    return Verdict(Choice.A if a > b else Choice.B if b > a else Choice.TIE, probability=a / (a + b))


def _unspaced(text: str) -> str:
    return "".join(text.split())


def _is_bare(fields: dict[str, Any]) -> bool:
    return sum(value != [] for value in fields.values()) == 1


def _without_reasoning(reply: str, key: str) -> str:
    """Strip the reasoning, unless the reply is all JSON, where a reasoning tag can only be a quotation."""
    text = reply.strip()
    whole = next(_objects_with(key, text), None)
    return text if whole and whole[1] == text else strip_drafts(text)


def _objects_with(key: str, text: str) -> Iterator[tuple[dict[str, Any], str]]:
    """Each JSON object with this key, and its source. Keys are in lower case."""
    decoder = json.JSONDecoder(strict=False)  # a reason may hold a raw newline
    position = 0
    for _ in range(MAX_OBJECTS):
        start = _OBJECT_START.search(text, position)
        if start is None:
            return
        position = start.start() + 1
        try:
            value, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        fields = {name.lower(): item for name, item in value.items()}
        if key in fields:
            position = end
            yield fields, text[start.start() : end]


def _verdict(fields: dict[str, Any]) -> Verdict:
    word = re.sub(
        r"^(?:answer|response|option|assistant|model)", "", re.sub(r"[\W_]", "", str(fields["choice"]).lower())
    )
    if word not in _CHOICES or not isinstance(fields["choice"], str):
        raise Unreadable("The choice is not A, B, tie or both_bad.")
    reason = fields.get("reason")
    reason = storable(reason).strip()[:MAX_REASON] if isinstance(reason, str) else ""
    return Verdict(_CHOICES[word], reason, _confidence(fields.get("confidence")))


def _confidence(value: Any) -> float | None:
    word = str(value).strip().lower()
    try:
        number = float(word.removesuffix("%"))
    except ValueError:
        return _CONFIDENCE_WORDS.get(word)
    if word.endswith("%") or 10 < number <= 100:
        number /= 100
    return number if 0 <= number <= 1 else None
