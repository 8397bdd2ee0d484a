"""Find known private values wherever they are written again, in one pass, by the algorithm of Aho and Corasick."""

import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote, unquote

from opensolve.text.screening.edits import Edit
from opensolve.text.screening.secrets import SECRET

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese have no spaces, and Korean joins particles to a name.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af]")
_ESCAPE = re.compile(r"(?:\\[nrt]|%[0-9A-F]{2})\Z")
_KEY_PART = re.compile(r"[A-Za-z0-9+/_-]{20,}")
_SHORT_SECRET = 12  # one that is shorter may occur inside another word by chance
_TITLES = frozenset("mrs miss sir dame doctor prof professor herr frau mme madame sra señor señora".split())
_PARTICLES = frozenset("al bin binti da das de del della den der di do dos du el ibn la le ten ter van von y".split())


class _Node:
    """A node of the trie: a prefix of one or more of the strings."""

    __slots__ = ("children", "fallback", "length", "matches")

    def __init__(self, length: int) -> None:
        self.length = length
        self.children: dict[str, _Node] = {}
        self.fallback = self  # the longest other prefix that this one ends with
        self.matches: tuple[str, ...] = ()  # the whole strings that this one ends with


class Literals:
    def __init__(self, strings: Iterable[str]) -> None:
        self._root = _Node(0)
        self._longest = 0
        for string in filter(None, strings):
            node = self._root
            for character in string:
                node = node.children.setdefault(character, _Node(node.length + 1))
            node.matches = (string,)
            self._longest = max(self._longest, len(string))
        waiting = deque([self._root])
        while waiting:
            node = waiting.popleft()
            for character, child in node.children.items():
                child.fallback = node if node is self._root else self._step(node.fallback, character)
                child.matches += child.fallback.matches
                waiting.append(child)

    def find(self, text: str) -> Iterator[tuple[int, str]]:
        """Every occurrence, with its start. They may overlap."""
        node = self._root
        for end, character in enumerate(text if self._longest else "", 1):
            node = self._step(node, character)
            for string in node.matches:
                yield end - len(string), string

    def unfinished(self, text: str) -> Iterator[int]:
        """The start of each suffix of the text that is one of the strings or a prefix of one, longest first."""
        node = self._root
        for character in text[max(len(text) - self._longest, 0) :]:
            node = self._step(node, character)
        while node is not self._root:
            yield len(text) - node.length
            node = node.fallback

    def _step(self, node: _Node, character: str) -> _Node:
        while character not in node.children and node is not self._root:
            node = node.fallback
        return node.children.get(character, node)


class KnownSecrets:
    """Finds each secret as written or URL-encoded, and also each line or part of a long key."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._literals = Literals(
            form
            for secret in secrets
            for form in {secret, unquote(secret), quote(secret, "", errors="replace"), *_KEY_PART.findall(secret)}
        )

    def edits(self, text: str) -> Iterator[Edit]:
        for start, secret in self._literals.find(text):
            end = start + len(secret)
            if len(secret) >= _SHORT_SECRET or (is_word_boundary(text, start) and is_word_boundary(text, end)):
                yield start, end, SECRET

    def unfinished_start(self, partial: str) -> int:
        return next(self._literals.unfinished(partial), len(partial))


class KnownWords:
    """Finds names, addresses and numbers as whole words, ignoring letter case and white space."""

    def __init__(self, placeholders: dict[str, str]) -> None:
        self._whole = {fold(value): name for value, name in placeholders.items()}
        self._parts: dict[str, str] = {}
        for value, name in placeholders.items():
            for part in _name_parts(value):
                self._parts.setdefault(fold(part), name)
        several_words = {fold(value) for value in placeholders if len(value.split()) > 1}
        self._single_words = {
            word for word in (self._whole | self._parts).keys() - several_words if all(map(_is_letter, word))
        }
        self._literals = Literals(self._whole | self._parts)

    def edits(self, text: str) -> Iterator[Edit]:
        if not self._whole:
            return
        places = _places(text)
        for first, value in self._literals.find(fold(text)):
            start, end = places[first], places[first + len(value) - 1] + 1
            if not (is_word_boundary(text, start) and is_word_boundary(text, end)):
                continue
            if value in self._single_words and len(text[start:end].split()) > 1:
                continue  # "is a" is not Isa
            if value in self._whole:
                yield start, end, self._whole[value]
            elif text[start].isupper():
                yield start, end, self._parts[value]

    def unfinished_start(self, partial: str) -> int:
        if not self._whole:
            return len(partial)
        places = _places(partial)
        starts = (places[first] for first in self._literals.unfinished(fold(partial)))
        return next((start for start in starts if is_word_boundary(partial, start)), len(partial))


def fold(text: str) -> str:
    """The text without its white space, in one case and one Unicode form."""
    return "".join(map(_fold_character, text))


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    return "".join(unicodedata.normalize("NFKD", character).casefold().replace("’", "'").split())


def _places(text: str) -> list[int]:
    """For each character of the folded text, its place in the text."""
    return [place for place, character in enumerate(text) for _ in _fold_character(character)]


def _name_parts(value: str) -> list[str]:
    words = [word for word in re.split(r"[\s,.()-]+", value) if word and word not in _PARTICLES]
    if len(words) < 2 or not all(word[0].isupper() for word in words) or any(map(str.isdigit, value)):
        return []
    return [word for word in words if len(word) >= 3 and word.casefold() not in _TITLES]


def is_word_boundary(text: str, place: int) -> bool:
    if place in (0, len(text)) or _ESCAPE.search(text, max(place - 3, 0), place):
        return True
    return not all(_is_letter(side) or side.isdigit() for side in text[place - 1 : place + 1])


def _is_letter(character: str) -> bool:
    """A letter or an accent, in a script that puts spaces between its words."""
    return unicodedata.category(character)[0] in "LM" and not _UNSPACED.match(character)
