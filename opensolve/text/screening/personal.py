"""Find personal data, and put numbered placeholders in its place."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from opensolve.text.screening.edits import Edit
from opensolve.text.screening.emails import email_spans
from opensolve.text.screening.identifiers import Kind, match_identifier
from opensolve.text.screening.named_numbers import named_numbers
from opensolve.text.screening.phones import match_phone, phone_identity

_LABELS = {
    "email": "email",
    "phone": "phone",
    "card": "card",
    "chinese_id": "ID number",
    "id_number": "ID number",
    "bank_account": "account",
    "personal": "personal",
}
PLACEHOLDER = re.compile(rf"\[(?:{'|'.join(dict.fromkeys(_LABELS.values()))}) \d{{1,6}}\]")
_NARROW = {
    **{chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F) if chr(code) not in ",;!?"},
    **dict.fromkeys("\u00a0\u2009\u202f\u3000", " "),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
}
_WIDE = re.compile(f"[{''.join(_NARROW)}]")
_NUMBER_START = re.compile(
    r"[(+0-9](?<![0-9]{2})(?=(?:[ ().+/-]{0,2}[0-9]){5})"
    r"|[A-Za-z](?<![A-Za-z]{2})(?=[A-Za-z]?[ -]?[0-9]{2}|[A-Z]{2,5}[0-9]{2})"
)
# Text that makes a number part of a word, a decimal, a path or an amount. An escape such as \n in a log does not.
_JOINED = re.compile(r"(?:(?<!\\)[A-Za-z]|[0-9_$€£¥+]|[0-9]\.|[A-Za-z0-9]-|[A-Za-z]/)\Z")
_NAMED_OTHERWISE = re.compile(
    r"(?:(?:(?<![A-Za-z])(?i:id|order|invoice|isbn|serial|seed|tracking|timestamp|version)|[a-z]Id)"
    r"""(?i:[ _]?(?:number|no|is)){0,2}|订单号?|单号|编号|时间戳)[\s:=."'#是为]{0,5}\Z"""
)
_REACH = 40


class Found(NamedTuple):
    kind: Kind
    start: int
    end: int


def find_personal(text: str) -> list[Found]:
    """Every piece of personal data, in order and not overlapping."""
    text = narrow(text)
    found: list[Found] = []
    done = 0
    for start, end in email_spans(text):
        found += [*_numbers(text[done:start], done), Found("email", start, end)]
        done = end
    found += _numbers(text[done:], done)
    return _merged(found, [Found(*number) for number in named_numbers(text)])


class Placeholders:
    """Gives each value its own numbered placeholder, skipping any that already occur in the text."""

    def __init__(self, text: str) -> None:
        self._taken = set(PLACEHOLDER.findall(text))
        self._counts: Counter[str] = Counter()
        self.given: dict[tuple[str, str], str] = {}

    def edits(self, text: str) -> Iterator[Edit]:
        for kind, start, end in find_personal(text):
            yield start, end, self.name(kind, _identity(kind, narrow(text[start:end])))

    def name(self, kind: Kind | Literal["personal"], value: str) -> str:
        label = _LABELS[kind]
        while (kind, value) not in self.given:
            self._counts[label] += 1
            if (name := f"[{label} {self._counts[label]}]") not in self._taken:
                self.given[kind, value] = name
        return self.given[kind, value]


def narrow(text: str) -> str:
    """Turn full-width forms and typographic spaces and dashes into ASCII, keeping every position."""
    return text if text.isascii() else _WIDE.sub(lambda wide: _NARROW[wide[0]], text)


def _numbers(text: str, offset: int) -> Iterator[Found]:
    done = 0
    for candidate in _NUMBER_START.finditer(text):
        start = candidate.start()
        # The context stops at the previous match, so that masking that match cannot change this result.
        before = text[max(done, start - _REACH) : start]
        if start < done or _JOINED.search(before, len(before) - 2):
            continue
        if identifier := match_identifier(text, start):
            kind, end = identifier
        elif phone_end := match_phone(text, start, before):
            kind, end = "phone", phone_end
        else:
            continue
        if kind not in ("card", "phone") or not _NAMED_OTHERWISE.search(before):
            yield Found(kind, offset + start, offset + end)
            done = end


def _merged(by_form: list[Found], by_name: list[Found]) -> list[Found]:
    """Merge overlapping matches. At the same start, the kind found by form wins, unless it is only "phone"."""
    merged: list[Found] = []
    for found in sorted([*by_form, *by_name], key=lambda found: (found.start, found.kind == "phone")):
        if merged and found.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(found.end, merged[-1].end))
        else:
            merged.append(found)
    return merged


def _identity(kind: Kind, value: str) -> str:
    if kind == "email":
        return value.casefold()
    return phone_identity(value) if kind == "phone" else re.sub(r"[\W_]", "", value).upper()
