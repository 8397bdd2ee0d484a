"""Helpers for untrusted text: make it storable or printable, and tell its code from its prose."""

import re
from collections.abc import Callable, Iterator

_FENCE = re.compile(r"([ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(`{3,}(?=[^`]*$)|~{3,})(.*)")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")  # str.splitlines also breaks where Markdown does not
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
    opened = None
    for line in _LINE.findall(text):
        if opened and line.count(">") < opened[1].count(">"):  # the quotation that held the block has ended
            yield True, "".join(lines)
            lines, opened = [], None
        fence = _FENCE.match(line)
        if fence and not opened:
            yield False, "".join(lines)
            lines, opened = [line], fence
            continue
        lines.append(line)
        if fence and opened and _closes(fence, opened):
            yield True, "".join(lines)
            lines, opened = [], None
    yield bool(opened), "".join(lines)


def _closes(fence: re.Match[str], opened: re.Match[str]) -> bool:
    """A fence that is shorter, labelled, or nested deeper than the opening one is part of the code."""
    is_nested = len(fence[1]) > len(opened[1]) + 3 or "".join(fence[1].split()) != ">" * opened[1].count(">")
    return fence[2].startswith(opened[2]) and not fence[3].strip() and not is_nested


def edit_prose(text: str, edit: Callable[[str], str]) -> str:
    return "".join(piece if is_code else edit(piece) for is_code, piece in split_code(text))


def mask_code(text: str) -> str:
    """Blank out fenced and inline code, keeping every position, so that a search finds only prose."""
    return "".join(
        "\0" * len(piece) if is_code else INLINE_CODE.sub(lambda code: "\0" * len(code[0]), piece)
        for is_code, piece in split_code(text)
    )
