"""The backup format: a zip file with a manifest, `backup.json`. Later releases must read what this one writes."""

import json
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict, cast

from rest_framework import serializers as s

from opensolve.bundles.manifest import fingerprint
from opensolve.errors import Refusal

KIND, VERSION = "opensolve-backup", 1
MANIFEST = "backup.json"
MAX_MANIFEST_BYTES = 2**24
# Only these names are written or read, so that no path can escape the data folder.
MEMBER = re.compile(r"tables/\w+\.jsonl|keys/\w+|releases/\d+/\w[\w.-]*", re.ASCII)

DAMAGED = "The file is damaged or cut short, or is not an OpenSolve backup. Use another copy."
NEWER = "The backup was made by a newer release of OpenSolve. Upgrade this one, then restore it."
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, OverflowError, RuntimeError, ValueError)


class Table(TypedDict):
    columns: list[str]
    rows: int
    last_id: int  # the highest id ever assigned, or 0


class Manifest(TypedDict):
    made_at: str
    migrations: list[str]
    tables: dict[str, Table]
    keys: dict[str, list[str]]


class _TableShape(s.Serializer[Any]):
    columns = s.ListField(child=s.CharField())
    rows = s.IntegerField(min_value=0)
    last_id = s.IntegerField(min_value=0, max_value=2**63 - 1)


class _ManifestShape(s.Serializer[Any]):
    made_at = s.RegexField(r"^[\dTZ:-]+$")
    migrations = s.ListField(child=s.CharField(), allow_empty=False)
    tables = s.DictField(child=_TableShape())
    keys = s.DictField(child=s.ListField(child=s.CharField(), allow_empty=False))
    files = s.DictField(child=s.DictField())


@contextmanager
def writing(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a new archive. The file appears at `path` only once complete, and only its owner can read it."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".opensolve-", suffix=".partial")
    try:
        with os.fdopen(handle, "w+b") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
                yield archive
            file.flush()
            os.fsync(file)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def finish(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    fields = {"format": KIND, "version": VERSION, **manifest, "files": _checksums(archive)}
    archive.writestr(MANIFEST, json.dumps(fields, indent=1) + "\n")


@contextmanager
def reading(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Open an archive, after verifying the checksum of every file in it."""
    if not path.is_file():
        raise Refusal(f"There is no file {path}.")
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            manifest = _checked_manifest(archive)
        except _ZIP_FAULTS:
            raise Refusal(DAMAGED) from None
        yield archive, manifest


def _checked_manifest(archive: zipfile.ZipFile) -> Manifest:
    # Python cannot bound the memory that the other kinds of compression take.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
        raise Refusal(DAMAGED)
    with archive.open(MANIFEST) as file:
        fields = json.loads(file.read(MAX_MANIFEST_BYTES))
    if not (isinstance(fields, dict) and fields["format"] == KIND and isinstance(fields["version"], int)):
        raise Refusal(DAMAGED)
    if fields["version"] > VERSION:
        raise Refusal(NEWER)
    shape = _ManifestShape(data=fields)
    if not (shape.is_valid() and all(map(MEMBER.fullmatch, fields["files"]))):
        raise Refusal(DAMAGED)
    if sorted(archive.namelist()) != sorted([MANIFEST, *fields["files"]]) or _checksums(archive) != fields["files"]:
        raise Refusal(DAMAGED)
    return cast(Manifest, shape.validated_data)


def _checksums(archive: zipfile.ZipFile) -> dict[str, dict[str, Any]]:
    checksums = {}
    for name in archive.namelist():
        if name != MANIFEST:
            with archive.open(name) as file:
                checksums[name] = fingerprint(file)
    return checksums
