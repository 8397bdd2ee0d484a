"""Helpers for untrusted text: make it storable or printable, and tell its code from its prose."""

import re
from collections.abc import Callable, Iterator

_FENCE = re.compile(r"^(?:[ \t>]*|[ \t]*(?:[-*+]|\d+[.)]) +)(`{3,}(?=[^`]*$)|~{3,})(.*)$")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
INLINE_CODE = re.compile(r"(?<!`)(`{1,3})(?!`)[^\n]{1,300}?(?<!`)\1(?!`)")


def storable(text: str) -> str:
    """Drop what JSON can carry but a database cannot: NUL, and halves of surrogate pairs."""
    return text.replace("\x00", "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    """Drop the control characters with which text could drive a terminal."""
    return _CONTROL.sub("", text)


def split_code(text: str) -> Iterator[tuple[bool, str]]:
    """Yield (is_code, piece) for Markdown's fenced blocks and the prose between. The pieces add up to the text."""
    lines: list[str] = []
    opened = ""
    for line in text.splitlines(keepends=True):
        fence = _FENCE.match(line)
        if fence and not opened:
            yield False, "".join(lines)
            lines, opened = [line], fence[1]
            continue
        lines.append(line)
        if fence and fence[1].startswith(opened) and not fence[2].strip():
            yield True, "".join(lines)
            lines, opened = [], ""
    yield bool(opened), "".join(lines)


def edit_prose(text: str, edit: Callable[[str], str]) -> str:
    return "".join(piece if is_code else edit(piece) for is_code, piece in split_code(text))


def mask_code(text: str) -> str:
    """Blank out fenced and inline code, keeping every position, so that a search finds only prose."""
    return "".join(
        "\0" * len(piece) if is_code else INLINE_CODE.sub(lambda code: "\0" * len(code[0]), piece)
        for is_code, piece in split_code(text)
    )
