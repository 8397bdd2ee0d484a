"""Read a JSON or JSON Lines file of objects, as the commands that load users' files take it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opensolve.errors import Refusal
from opensolve.ranking.formats import json_records
from opensolve.ranking.vote_file import tidy
from opensolve.ranking.votes import VoteError, plain_word
from opensolve.text import storable

MAX_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Record:
    where: str
    fields: dict[str, Any]  # with names in lower case

    def fault(self, message: str) -> Refusal:
        return Refusal(f"{self.where}: {message}")

    def text(self, name: str, *, required: bool = True) -> str:
        value = "" if self.fields.get(name) is None else self.fields[name]
        if not isinstance(value, str | int) or (required and not str(value).strip()):
            raise self.fault(f"{name} is missing or is not text.")
        return storable(str(value))

    def word(self, name: str) -> str:
        """An id or a name, tidied as it is in a vote file."""
        return tidy(self.text(name))


def read_records(path: Path) -> Iterator[Record]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise Refusal(f"{path} is larger than {MAX_BYTES // 2**20} MiB. Split it.")
        for number, value in json_records(content):
            if not isinstance(value, dict):
                raise Refusal(f"{path}, row {number}: it is not a JSON object.")
            yield Record(f"{path}, row {number}", {plain_word(name): item for name, item in value.items()})
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except VoteError as error:
        raise Refusal(f"{path}: {error}") from None
