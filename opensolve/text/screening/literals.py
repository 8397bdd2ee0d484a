"""Search a text for many strings in one pass, by the algorithm of Aho and Corasick."""

from collections import deque
from collections.abc import Iterable, Iterator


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
