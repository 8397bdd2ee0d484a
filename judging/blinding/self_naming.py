"""Hide the names in a model's statements about itself, and leave every other mention alone."""

import re
from collections.abc import Iterator

from judging.blinding.claims import FLAGS, MADE, MADE_ZH, MARK, PROPER, TEAM, claim_patterns
from judging.blinding.names import name_pattern

HIDDEN = "[hidden]"
Span = tuple[int, int]

_CLAUSE_END = re.compile(
    r"[.!?](?:\s|$)|[;:。！？；\n]|,? (?:but|so|and) I\b|,? I\b|, (?:but|so|and)\b|，(?:我|但|可以|很高兴)|$", re.ASCII
)
_MAKER = re.compile(
    rf"(?:{MADE}(?: \w+){{0,2}}? (?:by|at){TEAM}|called|named)\s{{1,3}}{MARK}({PROPER})"
    rf"|由\s?([^，。！？\n]{{2,24}}?)\s?(?:独立|自主)?{MADE_ZH}",
    FLAGS,
)
_PART_OF_LONGER_NAME = re.compile(r" [A-Z][a-z]")  # Google Sheets, Claude Monet


class SelfNaming:
    def __init__(self, names: frozenset[str]) -> None:
        name = name_pattern(names)
        self.name = re.compile(name, FLAGS)
        self._claims = [re.compile(claim, FLAGS) for claim in claim_patterns(name)]
        self._nameless = [claim for claim in self._claims if f"({name})" not in claim.pattern]

    def spans(self, text: str, question: str) -> list[Span]:
        """Where the names to hide are. Once claimed, a name stays hidden, unless the question is about it."""
        claimed = sorted(self.claimed(text))
        since: dict[str, int] = {}
        for start, end in claimed:
            since.setdefault(_family(text[start:end]), start)
        asked = question.lower()
        since = {name: start for name, start in since.items() if name not in asked}
        if not since:
            return claimed
        later = self._standalone_names(text, 0, len(text))
        return claimed + [(start, end) for start, end in later if since.get(_family(text[start:end]), end) < start]

    def claimed(self, text: str) -> Iterator[Span]:
        for pattern in self._claims if self.name.search(text) else self._nameless:
            for claim in pattern.finditer(text):
                if pattern.groups:
                    yield claim.span(1)
                clause_end = _CLAUSE_END.search(text, claim.end(), claim.end() + 200)
                end = clause_end.start() if clause_end else claim.end()
                yield from self._standalone_names(text, claim.start(), end)
                for maker in _MAKER.finditer(text, claim.start(), end):
                    yield maker.span(maker.lastindex or 0)

    def _standalone_names(self, text: str, start: int, end: int) -> Iterator[Span]:
        for name in self.name.finditer(text, start, end):
            if not _PART_OF_LONGER_NAME.match(text, name.end()) or self.name.match(text, name.end() + 1):
                yield name.span()


def _family(name: str) -> str:
    """A name without its version: "claude" for "Claude 3.5 Sonnet"."""
    return re.split(r"(?<=.)[-_:. \d]", name.lower())[0]


def hide(text: str, spans: list[Span]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        # Two names in a row are one: "Google Gemini".
        if start >= position and not (pieces and text[position:start] in ("", " ")):
            pieces += [text[position:start], HIDDEN]
        position = max(position, end)
    return "".join(pieces) + text[position:]
