"""The names that could identify a model, and a search for them in a text."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from judging.blinding.placeholders import Span
from judging.blinding.vocabulary import entries, listed, lower

_LABS = tomllib.loads(Path(__file__).with_name("labs.toml").read_text(encoding="utf-8"))


def _listed(*kinds: str) -> dict[str, str]:
    """The entries of these kinds in labs.toml, each with its lab."""
    return {lower(name): lab for lab, lists in _LABS.items() for kind in kinds for name in entries(lists.get(kind, ""))}


LAB_OF = _listed("names", "everyday", "words")
KNOWN_NAMES = frozenset(_listed("names", "everyday"))
EVERYDAY = frozenset(_listed("everyday"))
# Ordinary words: those in labs.toml, and those that people often use to name an agent or a lab.
WORDS = frozenset(_listed("words")) | frozenset(
    "agent ai alpha answer assistant base best beta big bot careful chat code coder default delta demo expert fast "
    "helper large local main math medium mini model new old open other python quick small smart sorry test text the "
    "tiny tutor unknown writer".split()
)
_TOPICS = _listed("topics")
_TOPIC = re.compile(rf"(?<![a-z])(?:{'|'.join(map(re.escape, _TOPICS))})(?![a-z])")
_ALSO_IN_LOWER_CASE = (
    EVERYDAY | WORDS | set(entries("anthropic, cohere, grok, le chat, llama, magistral, mistral, nova, phi, yi"))
)

# What may follow a name as part of it: "GPT-4o", "Claude 3.5 Sonnet". Each part runs to the end of its word, so
# there is only one way to match a long run of digits.
_TIERS = (
    "advanced|ai|bot|code|coder|fable|flash|group|haiku|inc|instruct|labs?|large|lite|maverick|max|medium|mini|nano|opus"
    "|pbc|pro|research|scout|small|sonnet|thinking|turbo|ultra"
)
_PART = rf"(?:[-‑_:.]?\d[a-z0-9]{{0,12}}|[-‑][a-z][a-z0-9]{{0,12}}| \d\d?\d?[a-z]?| (?:{_TIERS}))(?![a-z0-9])"
# Googles, Anthropica, Клода. After a short name, an ending makes some other word: Metal, Novak.
_CASE_ENDING = rf"(?<=[a-z]{{6}})(?:{'|'.join(listed('case_endings'))})|(?<=[а-я]{{4}})[а-я]{{1,2}}"
_LETTER = "[a-z0-9à-ÿа-я]"
_NOT_WITHIN_A_WORD = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
_ORDINARY_WORD = re.compile(" (?!mini)[a-z]")  # no part of the name: "Claude thinking aloud"
_ONE_OF_A_KIND = re.compile(
    r"\b(?:am|are|is|was|as|s?he|you|\w{1,4}'(?:m|re|s)) a (?=\w+(?:[,.!?]| (?:and|or|but|if|who|born)\b))"
)
_VERSION = re.compile(r"[-‑_]?[a-z]?\d")


class Mention(NamedTuple):
    start: int
    end: int
    name: str  # in lower case, without its version
    has_version: bool
    is_plain_word: bool  # "a llama", "the anthropic principle", "you are a Gemini"

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def lab(self) -> str:
        return LAB_OF.get(self.name, self.name)

    @property
    def is_everyday(self) -> bool:
        return (self.name in EVERYDAY or self.name in WORDS) and not self.has_version


def own_names(*identity: str) -> frozenset[str]:
    """Expand an agent's name, model id and lab with the related names, such as ChatGPT for gpt-5."""
    given = {lower(part).strip() for name in identity for part in (name, name.rpartition("/")[2])}
    # "zorblax" for zorblax-7b, and "frobozz" for Frobozz Labs
    stems = {stem[0] for name in given if (stem := re.match(r"[a-z]+(?=.*\d| (?:ai|labs?|inc|research)$)", name))}
    words = {word for name in given for word in re.findall(r"[a-z]+", name)} & KNOWN_NAMES
    firsts = {name.partition("-")[0] for name in given}
    labs = {LAB_OF.get(name, name) for name in given | stems | words | firsts}
    family = {name for name, lab in LAB_OF.items() if lab in labs}
    return frozenset({name for name in given if len(name) > 1} | {stem for stem in stems if len(stem) > 3} | family)


def find_names(text: str, names: frozenset[str] = KNOWN_NAMES) -> list[Mention]:
    mentions = []
    lowered = lower(text)
    common_nouns = {found.end() for found in _ONE_OF_A_KIND.finditer(lowered)}
    for found in _pattern(names).finditer(lowered):
        has_version = bool(_VERSION.match(found["suffix"]))
        is_in_lower_case = found["name"] in _ALSO_IN_LOWER_CASE and text[found.start()].islower()
        is_plain_word = (is_in_lower_case or found.start() in common_nouns) and not has_version
        word = _ORDINARY_WORD.search(text, *found.span("suffix"))
        mentions.append(
            Mention(found.start(), word.start() if word else found.end(), found["name"], has_version, is_plain_word)
        )
    return mentions


def labs_discussed_in(text: str) -> set[str]:
    return {_TOPICS[topic] for topic in _TOPIC.findall(lower(text))}


@lru_cache(maxsize=128)
def _pattern(names: frozenset[str]) -> re.Pattern[str]:
    longest_first = "|".join(re.escape(name) for name in sorted(names, key=lambda name: (-len(name), name)))
    suffix = rf"(?:(?<=[^\x00-\x7f])ai|{_CASE_ENDING})?(?:{_PART}){{0,8}}"
    return re.compile(rf"{_NOT_WITHIN_A_WORD}(?P<name>{longest_first})(?P<suffix>{suffix}){_NOT_WITHIN_A_WORD}")
