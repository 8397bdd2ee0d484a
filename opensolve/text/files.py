"""Read a file that a user names, with a message for each way of failing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from opensolve.errors import Refusal


@contextmanager
def reading(path: Path, *, max_mib: int) -> Iterator[bytes]:
    """Yield the file's bytes, and refuse a UTF-8 decoding error in the block. The path - is standard input."""
    try:
        with click.open_file(path, "rb") as file:
            content = file.read(max_mib * 2**20 + 1)
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > max_mib * 2**20:
        raise Refusal(f"{path} is larger than {max_mib} MiB. Split it.")
    try:
        yield content
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
