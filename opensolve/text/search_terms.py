"""Cut text into search terms: words where a script has spaces, and characters and their pairs where it has none."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

MAX_TERMS = 2000
MAX_LENGTH = 40

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+(?:\+\+|#(?!\w))?)")
_ACCENT = re.compile("[\u0300-\u036f]")
_FILLER = frozenset(
    "a about an and are as at be but by can could did do doe for from has have how i if in is it me my of on or please "
    "s should so that the their there thi to was we what when where which who why will with would you your "
    "什么 怎么 如何 为什 请问 一个 可以 是什 么是".split()
)


def index_terms(text: str) -> list[str]:
    """The terms under which a text is indexed. Single characters are included for one-character searches."""
    return list(dict.fromkeys(_terms(text, singles=True)))[:MAX_TERMS]


def query_terms(text: str) -> list[str]:
    """The terms that are not stop words, or all the terms if every one is."""
    terms = list(dict.fromkeys(_terms(text, singles=False)))
    return [term for term in terms if term not in _FILLER] or terms


def similarity(one: str, other: str) -> float:
    """Similarity from 0 to 1: Dice's coefficient on the two texts' query terms."""
    a, b = set(query_terms(one)), set(query_terms(other))
    return 2 * len(a & b) / (len(a) + len(b)) if a and b else 0


def _terms(text: str, *, singles: bool) -> Iterator[str]:
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()
    for unspaced, word in _RUN.findall(plain):
        if word:
            yield _singular(word)[:MAX_LENGTH]
        if singles or len(unspaced) == 1:
            yield from unspaced
        yield from map("".join, pairwise(unspaced))


def _singular(word: str) -> str:
    """Strip a plural ending. Crude stemming is harmless as long as texts and queries get the same."""
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word
