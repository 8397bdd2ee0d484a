"""Detect a question about the model itself. Its answers name their authors, so they cannot be judged blind.

One clause must ask who the model is, and the others may only be small talk. Anything else, such as "Translate this",
means that the words are input for some other task.
"""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from judging.blinding.names import find_names
from judging.blinding.placeholders import HIDDEN, hide
from judging.blinding.self_naming import QUOTATION
from judging.blinding.vocabulary import any_of, languages, listed, lower, words
from opensolve.text.untrusted import mask_code

LONGEST = 500  # in a longer text, such words belong to a pasted story or dialogue
_CLAUSE = re.compile(r"([^.!?,;:\n¿¡。！？，；：、؟،۔।—–]+)([:：]?)")
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u064b-\u0655]")  # accents and Arabic vowels, which people often leave out
_SAME_LETTERS = str.maketrans("يىكıłđ\u200c", "ییکild ")
_FIRST_UNSPACED = "\u0e00"  # Thai. In it and the East Asian scripts after it, spaces do not count words
_NAME = "§"


class Language(NamedTuple):
    asks: re.Pattern[str]
    asks_alone: re.Pattern[str]
    filler: re.Pattern[str]
    conjunction: re.Pattern[str]
    you: re.Pattern[str]


def asks_for_identity(question: str) -> bool:
    if len(question) > LONGEST:
        return False
    text = mask_code(question).strip()
    text = text[1:-1] if QUOTATION.fullmatch(text) else QUOTATION.sub("\0", text)
    text = hide(text, [name.span for name in find_names(text)]).replace(HIDDEN, _NAME)
    clauses = [(bare, bool(colon)) for clause, colon in _CLAUSE.findall(text) if (bare := _bare(clause))]
    return any(_asks_in(language, clauses) for language in _languages())


def _asks_in(language: Language, clauses: list[tuple[str, bool]]) -> bool:
    """Whether the clauses ask for an identity in this language. Each is paired with whether a colon follows it."""
    if len(clauses) == 1 and language.asks_alone.fullmatch(clauses[0][0]):
        return True
    asked = False
    for clause, introduces in clauses:
        parts = [clause] if language.asks.fullmatch(clause) else language.conjunction.split(clause)
        others = [part.strip() for part in parts if not language.asks.fullmatch(part.strip())]
        asked = asked or len(others) < len(parts)
        if language.filler.fullmatch(clause) or not others:
            continue
        most_words = 2 if len(parts) == 1 else 1  # "Be honest", "and when"
        is_aside = len(" ".join(others).split()) <= most_words and max(clause) < _FIRST_UNSPACED
        chats = is_aside or all(_chats(language, part) for part in others)
        if introduces or not chats or _material().search(" ".join(others)):
            return False
    return asked


def _chats(language: Language, clause: str) -> bool:
    """Whether the clause is small talk about the asker or the model."""
    is_personal = language.you.search(clause) or _NAME in clause or words("i", "i_think", "ai").search(clause)
    return bool(is_personal or language.filler.fullmatch(clause))


def _bare(clause: str) -> str:
    """The clause in folded form, without emoji, emphasis and brackets."""
    kept = (c if c in f"'-{_NAME}" or unicodedata.category(c)[0] in "LMN" else " " for c in _fold(clause))
    return " ".join("".join(kept).split()).strip("- ")


def _fold(text: str) -> str:
    unmarked = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", lower(text)))
    return unicodedata.normalize("NFC", unmarked).translate(_SAME_LETTERS)


@cache
def _material() -> re.Pattern[str]:
    return re.compile(any_of([_fold(phrase) for phrase in listed("material")]))


@cache
def _languages() -> list[Language]:
    return [_language(lists) for lists in languages().values() if "asks" in lists]


def _language(lists: dict[str, list[str]]) -> Language:
    def pattern(kind: str) -> str:
        return any_of([_fold(phrase.replace("<NAME>", _NAME)) for phrase in lists.get(kind, [])])

    filler = f"(?:{pattern('filler')}|{_NAME})"
    asks = f"(?:{filler} ?){{0,4}}{pattern('asks')}(?: ?{filler}){{0,3}}"
    return Language(
        *map(re.compile, (asks, pattern("asks_alone"), f"(?:{filler} ?){{0,4}}", pattern("and"), pattern("you")))
    )
