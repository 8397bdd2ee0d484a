"""Write rows as JSON Lines or Parquet, holding only a few megabytes of them at once."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from types import UnionType
from typing import IO, Any, Literal, get_args, get_origin, get_type_hints

from datasets.exports.formats import Columns, Row

CONTENT_TYPES = {"jsonl": "application/jsonl", "parquet": "application/vnd.apache.parquet"}
ROWS_AT_ONCE = 100
GROUP_BYTES = 4 * 2**20

# JSON allows these as they are, but some readers end a line at them, and a terminal obeys them.
_TROUBLESOME = re.compile("[\x7f-\x9f\u2028\u2029]")


class JsonLines:
    def __init__(self, file: IO[bytes], columns: Columns) -> None:
        self.file = file

    def add(self, row: Row) -> None:
        line = _TROUBLESOME.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(row, ensure_ascii=False))
        self.file.write(f"{line}\n".encode())

    def finish(self) -> None:
        pass


class Parquet:
    def __init__(self, file: IO[bytes], columns: Columns) -> None:
        # Arrow is slow to import, and most processes never write a file.
        import pyarrow.parquet

        self.arrow = pyarrow
        self.schema = pyarrow.schema(self._type(columns))
        self.writer = pyarrow.parquet.ParquetWriter(file, self.schema, compression="zstd", write_statistics=False)
        self.rows: list[Row] = []
        self.group: list[Any] = []
        self.size = 0

    def add(self, row: Row) -> None:
        self.rows.append(row)
        if len(self.rows) >= ROWS_AT_ONCE:
            self._convert()
        if self.size >= GROUP_BYTES:
            self._write()

    def finish(self) -> None:
        self._convert()
        self._write()
        self.writer.close()

    def _convert(self) -> None:
        if self.rows:
            self.group.append(self.arrow.RecordBatch.from_pylist(self.rows, self.schema))
            self.rows, self.size = [], self.size + self.group[-1].nbytes

    def _write(self) -> None:
        if self.group:
            self.writer.write_table(self.arrow.Table.from_batches(self.group))
            self.group, self.size = [], 0

    def _type(self, kind: Any) -> Any:
        arrow = self.arrow
        if get_origin(kind) is UnionType:  # with None, which any column can hold
            return self._type(get_args(kind)[0])
        if get_origin(kind) is Literal:
            return arrow.string()
        if get_origin(kind) is list:
            return arrow.list_(self._type(get_args(kind)[0]))
        if kind in (str, int, float, bool):
            return {str: arrow.string(), int: arrow.int64(), float: arrow.float64(), bool: arrow.bool_()}[kind]
        fields = kind if isinstance(kind, dict) else get_type_hints(kind)
        return arrow.struct([(name, self._type(field)) for name, field in fields.items()])


WRITERS: dict[str, type[JsonLines | Parquet]] = {"jsonl": JsonLines, "parquet": Parquet}


def encoded(rows: Iterable[Row], columns: Columns, file_type: str) -> Iterator[bytes]:
    """The file's bytes, as they become ready."""
    ready = io.BytesIO()
    writer = WRITERS[file_type](ready, columns)
    for row in rows:
        writer.add(row)
        if ready.tell():
            yield ready.getvalue()
            ready.seek(0)
            ready.truncate()
    writer.finish()
    yield ready.getvalue()
