"""Blind one agent's answer to one question, whole or as it streams."""

import re
from collections.abc import Iterable
from functools import lru_cache

from judging.blinding.identity_questions import asks_for_identity
from judging.blinding.names import KNOWN_NAMES
from judging.blinding.reasoning import has_closed_reasoning, strip_reasoning
from judging.blinding.self_naming import SelfNaming, hide
from opensolve.text import split_code

_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff\U000e0000-\U000e007f]")
_BULLET = re.compile(r"^( {0,8})[*+•] {1,3}(?=[^\s*])", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_SPEAKS_OF_ITSELF = re.compile(
    r"\b(?:I(?: am|['’]m| was)|my name|call me|as an?|being an?)\b|我|[作身]为", re.IGNORECASE
)

_self_naming = lru_cache(maxsize=128)(SelfNaming)


class Blinder:
    def __init__(self, question: str, own_names: frozenset[str], other_names: Iterable[str] = ()) -> None:
        names = KNOWN_NAMES | own_names | frozenset(other_names)
        self._question = question
        self._hides_every_name = asks_for_identity(question)
        self._in_prose = _self_naming(names)
        # Code may quote any model ("import openai"), so there only a claim to the agent's own name is hidden.
        self._in_code = _self_naming(own_names) if own_names else None
        self._longest_name = max(map(len, names))

    def blind(self, answer: str) -> str:
        """The text for judges and blind viewers, from an answer that is already without its reasoning."""
        pieces = split_code(answer.replace("\r\n", "\n"))
        return "".join(self._code(piece) if is_code else self._prose(piece) for is_code, piece in pieces).strip()

    def blind_so_far(self, partial_reply: str, *, reasons_inline: bool = False) -> str:
        """What may be shown of a reply that is still arriving: nothing that its next words could turn into a claim."""
        if reasons_inline and not has_closed_reasoning(partial_reply):
            return ""
        text = _INVISIBLE.sub("", strip_reasoning(partial_reply + "\0", self._question)).removesuffix("\0")
        settled = max((end.end() for end in _SENTENCE_END.finditer(text)), default=0)
        risks = (pattern.search(text, settled) for pattern in (self._in_prose.name, _SPEAKS_OF_ITSELF))
        shown = min([len(text) - self._longest_name, *(risk.start() for risk in risks if risk)])
        return self.blind(text[: max(shown, settled)])

    def _prose(self, text: str) -> str:
        text = _normalise(text)
        spans = self._in_prose.spans(text, self._question)
        if self._hides_every_name:
            spans += [name.span() for name in self._in_prose.name.finditer(text)]
        return hide(text, spans)

    def _code(self, text: str) -> str:
        if self._hides_every_name:
            return self._prose(text)
        if self._in_code is None or not self._in_code.name.search(text):
            return text
        return hide(text, list(self._in_code.claimed(text)))


def _normalise(prose: str) -> str:
    """Even out habits of format that could mark an author, without changing what a reader sees."""
    prose = _INVISIBLE.sub("", prose).replace("\u00a0", " ").replace("\u202f", " ")
    *lines, unfinished = prose.split("\n")
    prose = "\n".join([*(line.rstrip() for line in lines), unfinished])
    return _BULLET.sub(r"\1- ", re.sub(r"\n{3,}", "\n\n", prose))
