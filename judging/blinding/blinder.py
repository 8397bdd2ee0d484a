"""Blind one agent's answer to one question, whole or as it streams."""

import re
from collections.abc import Iterable
from functools import lru_cache

from judging.blinding.claims import MAY_START_A_CLAIM
from judging.blinding.formatting import even_out, plain_characters
from judging.blinding.identity_questions import asks_for_identity
from judging.blinding.names import KNOWN_NAMES
from judging.blinding.reasoning import has_closed_reasoning, strip_reasoning_so_far
from judging.blinding.self_naming import SelfNaming, hide
from opensolve.text import split_code

_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？]\s*|(?P<line>\n\s*)")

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
        text = strip_reasoning_so_far(partial_reply, self._question)
        text = plain_characters(text)
        ends = list(_SENTENCE_END.finditer(text))
        ended = ends[-1].end() if ends else 0
        if ends and ends[-1]["line"]:  # a claim can go on in the next line
            ends.pop()
        settled = ends[-1].end() if ends else 0
        risks = (pattern.search(text, settled) for pattern in (self._in_prose.name, MAY_START_A_CLAIM))
        shown = min([max(len(text) - self._longest_name, ended), *(risk.start() for risk in risks if risk)])
        return self.blind(text[:shown])

    def _prose(self, text: str) -> str:
        return self._without_names(even_out(text))

    def _without_names(self, text: str) -> str:
        spans = self._in_prose.spans(text, self._question)
        if self._hides_every_name:
            spans += [name.span() for name in self._in_prose.name.finditer(text)]
        return hide(text, spans)

    def _code(self, text: str) -> str:
        if self._hides_every_name:
            return self._without_names(text)
        if self._in_code is None or not self._in_code.name.search(text):
            return text
        return hide(text, list(self._in_code.claimed(text)))
