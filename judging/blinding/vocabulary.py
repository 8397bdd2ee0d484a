"""The words that blinding knows, from one file for each language. languages/english.toml explains the lists."""

import re
import tomllib
from functools import cache
from pathlib import Path

# The letters of scripts that put spaces between words: Latin, Greek, Cyrillic, Hebrew, Arabic, Devanagari and Bengali.
_SPACED = "[0-9a-z\u00df-\u024f\u0370-\u052f\u05d0-\u05ea\u0620-\u06d3\u0900-\u0963\u0980-\u09ff\u1e00-\u1eff]"
WORD_EDGE = f"(?:(?<!{_SPACED})|(?!{_SPACED}))"
_CLAUSE_START = r"(?:(?<![\w'] )(?<![\w'])|(?<=\bbut ))"


def lower(text: str) -> str:
    """Lower-case a text and straighten its apostrophes, keeping every character's position."""
    return text.replace("İ", "i").replace("’", "'").lower()


def entries(text: str) -> list[str]:
    return [entry for entry in re.split(r",\s+|\n", text.strip()) if entry]


@cache
def languages() -> dict[str, dict[str, list[str]]]:
    files = sorted(Path(__file__).with_name("languages").glob("*.toml"))
    return {
        file.stem: {kind: entries(text) for kind, text in tomllib.loads(file.read_text(encoding="utf-8")).items()}
        for file in files
    }


def listed(*kinds: str) -> list[str]:
    """The entries of these lists, of every language."""
    return [entry for lists in languages().values() for kind in kinds for entry in lists.get(kind, [])]


def any_of(phrases: list[str]) -> str:
    """A regular expression for any of the phrases, as whole words. The longest is tried first."""
    alternatives = "|".join(sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase))) or "(?!)"
    return f"{WORD_EDGE}(?:{alternatives.replace('<START>', _CLAUSE_START)}){WORD_EDGE}"


@cache
def words(*kinds: str) -> re.Pattern[str]:
    """Finds the entries of these lists, of every language, in a text that has been through `lower`."""
    return re.compile(any_of(listed(*kinds)))
