"""Open, change and check bundles."""

import io
import zipfile

import pyarrow as pa
from click.testing import CliRunner
from pyarrow import parquet

from opensolve.cli import main


def verify(*arguments):
    return CliRunner().invoke(main, ["verify", *map(str, arguments)], catch_exceptions=False)


def unzip(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rows(content):
    return parquet.read_table(pa.BufferReader(content)).to_pylist()
