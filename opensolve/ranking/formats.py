"""Read the columns of a vote file as text, from CSV, TSV, JSON, JSON Lines or Parquet."""

import csv
import io
import json
import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from opensolve.ranking.logistic import Ints
from opensolve.ranking.votes import VoteError, encode, plain_word

MAX_BYTES = 1 << 30
MAX_ROWS = 20_000_000
HEADER_WITHIN_ROWS = 50
DELIMITERS = ",\t;|"
SIDES = [("model_a", "model_b"), ("left", "right")]
OPTIONAL = ("question_id", "judge", "weight")
NEEDED = "the columns model_a, model_b and winner (or left, right and winner)"
NOT_UTF8 = "The file is not UTF-8 text. Save it as UTF-8 (in a spreadsheet: CSV UTF-8), or as Parquet."


@dataclass(frozen=True)
class Column:
    """A dictionary-encoded column: the distinct texts, and each row's index in them. An empty cell is ''."""

    texts: list[str]
    codes: Ints


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]  # Keyed by LMArena's column names.
    row_number: Callable[[int], int]  # Maps a row's index to its number in the file, for error messages.


def read_table(path: Path) -> Table:
    try:
        with path.open("rb") as file:
            # A pipe has no size, so the limit is also checked on the bytes read.
            size = path.stat().st_size
            data = file.read(size or MAX_BYTES + 1) if size <= MAX_BYTES else b""
        if max(size, len(data)) > MAX_BYTES:
            raise VoteError("The file is larger than 1 GiB. Remove the columns that ranking does not use.")
        opening = data[:4096].removeprefix(b"\xef\xbb\xbf").lstrip()
        if not opening:
            raise VoteError("The file is empty.")
        if opening.startswith(b"PAR1"):
            return read_parquet(data)
        if opening.startswith((b"PK\x03\x04", b"\x1f\x8b")):
            raise VoteError("The file is a workbook or an archive. Unpack it, or save the sheet as CSV UTF-8.")
        suffix = path.suffix.lower()
        if suffix in (".json", ".jsonl") or (opening.startswith((b"[", b"{")) and suffix not in (".csv", ".tsv")):
            return read_json(data)
        return read_delimited(data)
    except UnicodeDecodeError:
        raise VoteError(NOT_UTF8) from None
    except (OSError, pa.ArrowException, csv.Error) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise VoteError(f"The file cannot be read: {cause.rstrip('.')}.") from None


@lru_cache(maxsize=64)
def find_columns(header: tuple[str, ...]) -> dict[str, int] | None:
    """Where each column that we use is in `header`, or None if a needed one is missing."""
    words = [plain_word(name) for name in header]
    for first, second in SIDES:
        if {first, second, "winner"} <= set(words):
            wanted = {"model_a": first, "model_b": second, "winner": "winner"} | {name: name for name in OPTIONAL}
            for word in wanted.values():
                if words.count(word) > 1:
                    raise VoteError(f"The column {word} appears twice. Remove or rename one of them.")
            return {name: words.index(word) for name, word in wanted.items() if word in words}
    return None


def found_instead(header: Sequence[str]) -> str:
    return ", ".join(repr(name[:30]) for name in header[:12]) or "nothing"


def from_arrow(column: pa.ChunkedArray) -> Column:
    """Convert an Arrow column, which must be dictionary-encoded UTF-8."""
    array = column.combine_chunks()
    texts = [text.decode() for text in array.dictionary.cast(pa.binary()).to_pylist()]
    indices = array.indices.fill_null(len(texts)) if array.null_count else array.indices
    return Column([*texts, ""], indices.to_numpy().astype(np.intp))


def read_parquet(data: bytes) -> Table:
    from pyarrow import parquet

    file = parquet.ParquetFile(pa.BufferReader(data))
    header = file.schema_arrow.names
    if (positions := find_columns(tuple(header))) is None:
        raise VoteError(f"The file needs {NEEDED}, but has {found_instead(header)}.")
    # Parquet compresses so well that its size says little about the memory it needs.
    if file.metadata.num_rows > MAX_ROWS:
        raise VoteError(f"The file has more than {MAX_ROWS:,} rows.")
    used = [header[position] for position in positions.values()]
    table = parquet.ParquetFile(pa.BufferReader(data), read_dictionary=used).read(used)
    columns = {}
    for name, column in zip(positions, (table[heading] for heading in used), strict=True):
        is_encoded = pa.types.is_dictionary(column.type)
        columns[name] = from_arrow(column if is_encoded else column.cast(pa.string()).dictionary_encode())
    return Table(columns, lambda index: index + 1)


def find_header(data: bytes) -> tuple[int, str, list[str], dict[str, int]]:
    """The header's line number, delimiter, cells and columns. Titles and notes may come before it."""
    lines = islice(io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig"), HEADER_WITHIN_ROWS)
    widest: list[str] = []
    for number, line in enumerate(lines, start=1):
        for delimiter in DELIMITERS:
            header = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
            if (positions := find_columns(tuple(header))) is not None:
                return number, delimiter, header, positions
            widest = max(widest, header, key=len)
    raise VoteError(f"The file needs a header with {NEEDED}, but has {found_instead(widest)}.")


def read_delimited(data: bytes) -> Table:
    header_row, delimiter, header, positions = find_header(data)
    # Arrow skips whitespace-only lines. For each one, this records how many rows were kept before it.
    skipped: list[int] = []
    ragged: list[pa.csv.InvalidRow] = []

    def on_ragged_row(row: pa.csv.InvalidRow) -> str:
        if row.text.replace(delimiter, "").strip():
            ragged.append(row)
            return "error"
        skipped.append(row.number - header_row - 1 - len(skipped))
        return "skip"

    used = [str(position) for position in positions.values()]
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(data),
            # Arrow knows a row's number only when it reads with one thread.
            pa.csv.ReadOptions(
                skip_rows=header_row,
                column_names=[str(position) for position in range(len(header))],
                use_threads=False,
                block_size=4 << 20,
            ),
            pa.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=b'"' in data,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged_row,
            ),
            pa.csv.ConvertOptions(
                include_columns=used, column_types=dict.fromkeys(used, pa.dictionary(pa.int32(), pa.binary()))
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise VoteError(
            f"Row {ragged[0].number} has {ragged[0].actual_columns} cells, but the header has {len(header)}. "
            f"It starts {ragged[0].text[:60]!r}."
        ) from None
    columns = {name: from_arrow(table[str(position)]) for name, position in positions.items()}
    return Table(columns, lambda index: header_row + 1 + index + bisect_right(skipped, index))


def json_records(data: bytes) -> Iterator[tuple[int, object]]:
    """Yield each item of a JSON array, or each value of a JSON Lines file, with its number."""
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig")
    number = 1
    try:
        if data[:4096].removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"["):
            yield from enumerate(json.load(text), start=1)
            return
        for number, line in enumerate(text, start=1):
            if line.strip():
                yield number, json.loads(line.rstrip())
    except json.JSONDecodeError as error:
        raise VoteError(
            f"Line {number + error.lineno - 1} is not valid JSON ({error.msg}). "
            "The file must be an array of objects, or one object on each line."
        ) from None
    except UnicodeDecodeError:
        raise  # a subclass of ValueError, which each caller reports in its own words
    except ValueError:
        raise VoteError("The JSON holds a number with too many digits.") from None
    except RecursionError:
        raise VoteError("The JSON is nested too deeply.") from None


def json_text(value: object) -> str:
    """A single value as a cell's text. Python writes a missing number as NaN."""
    missing = value is None or (isinstance(value, float) and math.isnan(value))
    return "" if missing else str(value)


def read_json(data: bytes) -> Table:
    cells: dict[str, list[str]] = {name: [] for name in ("model_a", "model_b", "winner", *OPTIONAL)}
    numbers = []
    for number, record in json_records(data):
        if not isinstance(record, dict):
            raise VoteError(f"Row {number} is not a JSON object.")
        if (positions := find_columns(tuple(record))) is None:
            raise VoteError(f"Row {number} needs {NEEDED}, but has {found_instead(list(record))}.")
        values = list(record.values())
        for name, column in cells.items():
            value = values[positions[name]] if name in positions else None
            if isinstance(value, dict | list):
                raise VoteError(f"Row {number}: {name} must be a single value. Write one object for each vote.")
            column.append(json_text(value))
        numbers.append(number)
    encoded = {name: encode(column) for name, column in cells.items()}
    return Table({name: Column(texts, codes) for name, (texts, (codes,)) in encoded.items()}, numbers.__getitem__)
