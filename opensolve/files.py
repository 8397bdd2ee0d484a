"""Open a text file that a user has named, so that each way of failing has its message."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from opensolve.errors import Refusal


@contextmanager
def reading(path: Path, *, max_mib: int) -> Iterator[bytes]:
    """Yields the file's bytes, for the caller to decode as UTF-8 inside the block. The path - is standard input."""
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
