"""Read and write a bundle's Parquet files. A signed file can still be malformed, so everything read is validated.

Parquet is imported where it is used, to save memory in the processes that only serve pages.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from opensolve.errors import Refusal

MAX_ROWS = 20_000_000
MAX_UNPACKED_MIB = 1024
MAX_WORD = 20
ROWS_AT_A_TIME = 100_000  # so that writing adds little to a refit's memory

WORD = f"S{MAX_WORD}"
TYPES = {"i4": pa.int32(), "f8": pa.float64(), "?": pa.bool_(), WORD: pa.string()}

Layout = Mapping[str, str]  # each column's NumPy type
Columns = Mapping[str, NDArray[Any]]


def write_table(layout: Layout, rows: int, part: Callable[[slice], Columns]) -> bytes:
    """`part` returns the columns for a slice of the rows. Only those in the layout are written, with NaN as null."""
    from pyarrow import parquet

    pool = pa.system_memory_pool()  # this pool reuses the memory that the fit has freed
    schema, sink = pa.schema({name: TYPES[kind] for name, kind in layout.items()}), pa.BufferOutputStream(pool)
    # Row numbers rise in small steps, so delta encoding stores them in a fraction of the space.
    deltas = dict.fromkeys(layout.keys() & {"round", "answer", "first", "second"}, "DELTA_BINARY_PACKED")
    encodings = {"column_encoding": deltas, "use_dictionary": [name for name in layout if name not in deltas]}
    with parquet.ParquetWriter(sink, schema, compression="zstd", memory_pool=pool, **encodings) as writer:
        for start in range(0, rows, ROWS_AT_A_TIME):
            columns = part(slice(start, min(start + ROWS_AT_A_TIME, rows)))
            arrays = [_to_arrow(columns[name], kind, pool) for name, kind in layout.items()]
            writer.write_batch(pa.record_batch(arrays, schema=schema))
    return bytes(sink.getvalue())


def read_table(name: str, content: bytes, layout: Layout) -> NDArray[np.void]:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        if [(field.name, field.type) for field in file.schema_arrow] != [(n, TYPES[k]) for n, k in layout.items()]:
            wanted = ", ".join(f"{column} ({TYPES[kind]})" for column, kind in layout.items())
            raise Refusal(f"{name} must have the columns {wanted}.")
        groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
        rows, size = sum(group.num_rows for group in groups), sum(group.total_byte_size for group in groups)
        if rows > MAX_ROWS or size > MAX_UNPACKED_MIB * 2**20:
            raise Refusal(f"{name} is past the limit of {MAX_ROWS:,} rows or {MAX_UNPACKED_MIB:,} MiB.")
        words = [column for column, kind in layout.items() if kind == WORD]
        table, end = np.empty(rows, list(layout.items())), 0
        for batch in parquet.ParquetFile(pa.BufferReader(content), read_dictionary=words).iter_batches():
            start, end = end, end + len(batch)
            for column, kind in layout.items():
                table[column][start:end] = _from_arrow(batch[column], kind, f"{name}: {column}")
        if end == rows:
            return table
    except (pa.ArrowException, OSError, ValueError):
        pass
    raise Refusal(f"{name} is not a readable Parquet file.")


def _to_arrow(column: NDArray[Any], kind: str, pool: pa.MemoryPool) -> pa.Array:
    values = column.tolist() if kind == WORD else column.astype(kind)  # Arrow would keep the padding of NumPy's bytes
    return pa.array(values, TYPES[kind], from_pandas=True, memory_pool=pool)  # "from pandas" makes NaN null


def _from_arrow(array: pa.Array, kind: str, where: str) -> NDArray[Any]:
    if array.null_count and kind != "f8":
        raise Refusal(f"{where} has a missing value.")
    if kind != WORD:
        return np.asarray(array.to_numpy(zero_copy_only=False))
    words = array.dictionary.to_pylist()
    if not all(word.isascii() and word.isprintable() and len(word) <= MAX_WORD for word in words):
        raise Refusal(f"{where} must be at most {MAX_WORD} ASCII characters.")
    return np.asarray(np.array(words, WORD)[array.indices.to_numpy()])
