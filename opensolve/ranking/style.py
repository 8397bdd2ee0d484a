"""Measure an answer's style: its length and formatting."""

import re
from typing import NamedTuple

from opensolve.text.untrusted import INLINE_CODE, split_code

# Scripts written without spaces: Thai, kana and Han. A word in them is about two characters.
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]")
LETTER = re.compile(r"[^\W_]")
HEADER = re.compile(r" {0,3}#{1,6}[ \t]+\S")
LIST_ITEM = re.compile(r"[ \t]*(?:[-*+•][ \t]|\d{1,9}(?:[.)][ \t]|[、）]))")
BOLD = re.compile(r"\*\*[^\s*][^*]*(?<!\s)\*\*|(?<!\w)__[^\s_][^_]*(?<!\s)__(?!\w)")


class Style(NamedTuple):
    length: int
    headers: int
    list_items: int
    bold: int


def measure_style(text: str) -> Style:
    """Count the words of a Markdown text, and its headers, list items and bold spans outside code."""
    spaced, unspaced_characters = UNSPACED.subn(" ", text)
    words = sum(1 for word in spaced.split() if LETTER.search(word))
    # In code, `#` starts a comment and `**` is a power.
    lines = [line for is_code, piece in split_code(text) if not is_code for line in piece.splitlines()]
    return Style(
        length=words + (unspaced_characters + 1) // 2,
        headers=sum(1 for line in lines if HEADER.match(line)),
        list_items=sum(1 for line in lines if LIST_ITEM.match(line) and LETTER.search(line)),
        bold=sum(len(BOLD.findall(INLINE_CODE.sub("code", line))) for line in lines),
    )
