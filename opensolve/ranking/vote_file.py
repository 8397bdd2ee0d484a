"""Read a vote file, cleaning up the artefacts of spreadsheets and other tools, and refusing what is ambiguous."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from opensolve.ranking.logistic import Ints
from opensolve.ranking.votes import BOTH_BAD, MAX_WEIGHT, SCORES, VoteError, Votes, encode, plain_word, unknown_winner
from opensolve.text.untrusted import printable, storable

if TYPE_CHECKING:
    from opensolve.ranking.formats import Table

Parsed = TypeVar("Parsed")
# Zero-width spaces, byte-order marks and a terminal's colour codes.
INVISIBLE = re.compile(r"[\u200b\ufeff]|\x1b\[[0-9;]*m")
WINNERS = ("model_b", "tie", "model_a")


class VoteRow(NamedTuple):
    model_a: str
    model_b: str
    winner: str  # model_a, model_b, tie or both_bad.
    question_id: str | None
    judge: str | None
    weight: float


@dataclass(frozen=True, eq=False)
class VoteFile:
    """A file's votes, plus the columns that a leaderboard does not need. A missing id or judge is ''."""

    votes: Votes
    both_bad: NDArray[np.bool_]
    question_ids: list[str]
    question: Ints  # Positions in `question_ids`.
    judges: list[str]
    judge: Ints  # Positions in `judges`.

    def rows(self) -> Iterator[VoteRow]:
        votes = self.votes
        for index, score in enumerate(votes.score):
            yield VoteRow(
                model_a=votes.models[votes.model_a[index]],
                model_b=votes.models[votes.model_b[index]],
                winner="both_bad" if self.both_bad[index] else WINNERS[int(2 * score)],
                question_id=self.question_ids[self.question[index]] or None,
                judge=self.judges[self.judge[index]] or None,
                weight=1.0 if votes.weight is None else float(votes.weight[index]),
            )


def read_votes(path: str | PathLike[str]) -> Votes:
    """Read a CSV, TSV, JSON, JSON Lines or Parquet vote file. Raises VoteError with the row and the cause."""
    return read_vote_file(path).votes


def read_vote_file(path: str | PathLike[str]) -> VoteFile:
    # Arrow is slow to import, and most users of this package never read a file.
    from opensolve.ranking.formats import read_table

    cells = Cells(read_table(Path(path)))
    words, outcome = cells.parse("winner", parse_winner)
    names_a, model_a = cells.parse("model_a", parse_name)
    names_b, model_b = cells.parse("model_b", parse_name)
    models, (position_a, position_b) = encode(names_a, names_b)
    require_one_spelling(models, "models")
    judges, judge = cells.parse("judge", str)
    question_ids, question = cells.parse("question_id", parse_id)

    weight = clusters = None
    if cells.has("weight"):
        weights, codes = cells.parse("weight", parse_weight)
        weight = np.array(weights)[codes]
    if cells.has("question_id"):
        clusters = question
        if "" in question_ids:
            # Votes without an id are not known to share a question, so each gets a number of its own.
            clusters = np.where(question == question_ids.index(""), -1 - np.arange(len(question)), question)
    score = np.array([SCORES[word] for word in words])[outcome]
    votes = Votes(models, position_a[model_a], position_b[model_b], score, clusters, weight)
    return VoteFile(
        votes, np.array([word in BOTH_BAD for word in words])[outcome], question_ids, question, judges, judge
    )


class Cells:
    """A table without its blank rows. Work is done once for each distinct text, not once for each row."""

    def __init__(self, table: "Table") -> None:
        self.table = table
        self.texts = {name: [tidy(text) for text in column.texts] for name, column in table.columns.items()}
        filled = np.zeros(len(table.columns["winner"].codes), dtype=bool)
        for name, column in table.columns.items():
            if not filled.all():
                filled |= np.array([bool(text) for text in self.texts[name]], dtype=bool)[column.codes]
        if not filled.any():
            raise VoteError("The file holds no votes.")
        self.filled = filled
        kept = slice(None) if filled.all() else filled
        self.codes = {name: column.codes[kept] for name, column in table.columns.items()}

    def has(self, name: str) -> bool:
        return any(self.texts.get(name, ()))

    def parse(self, name: str, parser: Callable[[str], Parsed]) -> tuple[list[Parsed], Ints]:
        """The column's distinct values, and each row's position among them. `parser` refuses with a VoteError."""
        if name not in self.codes:
            return [parser("")], np.zeros(len(self.codes["winner"]), dtype=np.intp)
        texts, codes = self.texts[name], self.codes[name]
        used = np.flatnonzero(np.bincount(codes))
        parsed = []
        for code in used.tolist():
            try:
                parsed.append(parser(texts[code]))
            except VoteError as error:
                index = int(np.flatnonzero(self.filled)[np.argmax(codes == code)])
                raise VoteError(f"Row {self.table.row_number(index)}: {error}") from None
        values, (positions,) = encode(parsed)
        if np.array_equal(used, positions):
            return values, codes
        position_of = np.zeros(len(texts), dtype=np.intp)
        position_of[used] = positions
        return values, position_of[codes]


def tidy(text: str) -> str:
    """Normalise invisible differences, and strip the quotes that CSV parsing leaves after a delimiter's space."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", printable(INVISIBLE.sub("", " ".join(storable(text).split()))))
    text = " ".join(text.split())
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] == '"' else text


def parse_id(text: str) -> str:
    """Strip a trailing .0, since a data frame writes the id 7 as 7.0 when its column has a missing value."""
    whole = text.removesuffix(".0")
    return whole if whole.isdecimal() else text


def parse_winner(text: str) -> str:
    if (word := plain_word(text)) not in SCORES:
        raise VoteError(unknown_winner(text) if text else "the winner is missing.")
    return word


def parse_name(text: str) -> str:
    if not text:
        raise VoteError("a model's name is missing.")
    return text


def parse_weight(text: str) -> float:
    if not text:
        raise VoteError("the weight is missing. Write 1 for an ordinary vote.")
    text = unicodedata.normalize("NFKC", text)
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise VoteError(f"the comma in the weight {text!r} could mark decimals or thousands. Use a point or nothing.")
    try:
        weight = float(text.replace(",", "."))
    except ValueError:
        weight = math.nan
    if not 0 <= weight <= MAX_WEIGHT:
        raise VoteError(f"the weight {text[:60]!r} is not a number from 0 to {MAX_WEIGHT:,}.")
    return weight


def require_one_spelling(names: list[str], kind: str) -> None:
    """Refuse names like `GPT-4` and `gpt-4`: keeping both could split one model, and merging could join two."""
    spellings: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (other := spellings.setdefault(plain, name)) != name:
            raise VoteError(f"The {kind} {other!r} and {name!r} look like two spellings of one name. Use one.")
