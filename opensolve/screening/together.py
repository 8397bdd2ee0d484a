"""Mask texts that are read together, such as a question, its answers and the reasons given about them."""

import re
from collections.abc import Iterator, Sequence

from opensolve.screening.edits import Edit, in_order, replace
from opensolve.screening.emails import LETTERS
from opensolve.screening.personal import Placeholders, narrow
from opensolve.screening.secrets import SECRET, secret_spans

# Also as they stand in a URL, a regular expression or a table.
_ADDRESS = re.compile(rf"[{LETTERS}][{LETTERS}_.%+'\\-]{{0,63}}(?:@|%40)[A-Za-z0-9.\\-]{{0,254}}[A-Za-z]")
_WORD_START = re.compile(rf"(?<![{LETTERS}])[{LETTERS}]")
_DIGITS = re.compile(r"[0-9](?:[ ()./|\\-]{0,3}[0-9]){6,}")
_CODE = 4  # the most digits in a country code with its prefix
_TAIL = 7  # no secret is shorter


class SharedMask:
    """A value has one placeholder in all the texts.

    Once it has been recognised in one, it is masked in the others too, even where nothing around it says what it is.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self._placeholders = Placeholders("\n".join(texts))
        secrets = {text[start:end] for text in texts for start, end in secret_spans(text)}
        self.finds_anything = bool([edit for text in texts for edit in self._placeholders.edits(text)] or secrets)
        self._names = {value: name for (_, value), name in self._placeholders.given.items()}
        self._lengths = {len(value) for value in self._names if value.isdigit()}
        self._secrets_by_tail: dict[str, list[str]] = {}
        for secret in secrets:
            self._secrets_by_tail.setdefault(secret[-_TAIL:], []).append(secret)

    def __call__(self, text: str) -> str:
        secrets = [(start, end, SECRET) for start, end in (*secret_spans(text), *self._known_secrets(text))]
        known = [*self._known_addresses(narrow(text)), *self._known_numbers(narrow(text))]
        return replace(text, in_order(*secrets, *self._placeholders.edits(text), *known))

    def _known_secrets(self, text: str) -> Iterator[tuple[int, int]]:
        for end in range(_TAIL, len(text) + 1) if self._secrets_by_tail else ():
            for secret in self._secrets_by_tail.get(text[end - _TAIL : end], ()):
                if text.endswith(secret, 0, end):
                    yield end - len(secret), end

    def _known_addresses(self, text: str) -> Iterator[Edit]:
        for address in _ADDRESS.finditer(text):
            for word in _WORD_START.finditer(address[0]):
                if name := self._names.get(address[0][word.start() :].replace("\\", "").replace("%40", "@").casefold()):
                    yield address.start() + word.start(), address.end(), name

    def _known_numbers(self, text: str) -> Iterator[Edit]:
        for run in _DIGITS.finditer(text):
            places = [place for place in range(*run.span()) if text[place].isdigit()]
            digits = "".join(text[place] for place in places)
            for length in self._lengths:
                for first in range(len(digits) - length + 1):
                    if name := self._names.get(digits[first : first + length]):
                        # A phone number is known by its last digits, and a code may stand before them.
                        yield places[first if first > _CODE else 0], places[first + length - 1] + 1, name
