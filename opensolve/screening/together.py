"""Mask texts that are read together, such as a question, its answers and the reasons given about them."""

import re
from collections.abc import Iterator, Sequence

from opensolve.screening.emails import LETTERS
from opensolve.screening.masking import SECRET, in_order
from opensolve.screening.personal import Edit, Placeholders, narrow, replace
from opensolve.screening.secrets import secret_spans

_ADDRESS = re.compile(rf"[{LETTERS}][{LETTERS}_.%+'-]{{0,63}}@[A-Za-z0-9.-]{{0,254}}[A-Za-z]")
_DIGITS = re.compile(r"[0-9](?:[ ().-]{0,2}[0-9]){6,}")


class SharedMask:
    """A value has one placeholder in all the texts.

    Once it has been recognised in one, it is masked in the others too, even where nothing around it says what it is.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self._placeholders = Placeholders("\n".join(texts))
        self._secrets = {text[start:end] for text in texts for start, end in secret_spans(text)}
        self.finds_anything = bool([edit for text in texts for edit in self._placeholders.edits(text)] or self._secrets)
        self._names = {value: name for (_, value), name in self._placeholders.given.items()}
        self._lengths = {len(value) for value in self._names if value.isdigit()}

    def __call__(self, text: str) -> str:
        secrets = [(start, end, SECRET) for start, end in secret_spans(text)]
        text = replace(text, in_order(*secrets, *self._placeholders.edits(text), *self._seen_elsewhere(narrow(text))))
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, SECRET)
        return text

    def _seen_elsewhere(self, text: str) -> Iterator[Edit]:
        for address in _ADDRESS.finditer(text):
            if name := self._names.get(address[0].casefold()):
                yield address.start(), address.end(), name
        for run in _DIGITS.finditer(text):
            places = [place for place in range(*run.span()) if text[place].isdigit()]
            digits = "".join(text[place] for place in places)
            for length in self._lengths:
                for first in range(len(digits) - length + 1):
                    if name := self._names.get(digits[first : first + length]):
                        yield places[first], places[first + length - 1] + 1, name
