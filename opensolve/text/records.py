"""Read the JSON and JSON Lines files that users name. Apart from `files`, because this imports NumPy."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opensolve.errors import Refusal
from opensolve.ranking.formats import json_records, json_text
from opensolve.ranking.vote_file import parse_id, tidy
from opensolve.ranking.votes import VoteError, plain_word
from opensolve.text.files import reading
from opensolve.text.untrusted import storable


@dataclass(frozen=True)
class Record:
    where: str
    fields: dict[str, Any]  # with names in lower case

    def fault(self, message: str) -> Refusal:
        return Refusal(f"{self.where}: {message}")

    def text(self, name: str, *, required: bool = True) -> str:
        value = self.fields.get(name)
        if isinstance(value, dict | list) or (required and not json_text(value).strip()):
            raise self.fault(f"{name} is missing or is not text.")
        return storable(json_text(value))

    def word(self, name: str) -> str:
        """A name, tidied as it is in a vote file."""
        return tidy(self.text(name))

    @property
    def question_id(self) -> str:
        return parse_id(self.word("question_id"))


def read_records(path: Path) -> Iterator[Record]:
    try:
        with reading(path, max_mib=256) as content:
            for number, value in json_records(content):
                if not isinstance(value, dict):
                    raise Refusal(f"{path}, row {number}: it is not a JSON object.")
                yield Record(f"{path}, row {number}", {plain_word(name): item for name, item in value.items()})
    except VoteError as error:
        raise Refusal(f"{path}: {error}") from None
