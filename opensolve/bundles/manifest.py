"""The manifest: a signed list of an archive's files and their checksums."""

import hashlib
import json
import zipfile
from typing import IO, Any

from opensolve.security.signatures import public_key, signed

MANIFEST = "manifest.json"
LEADERBOARD_FORMAT = "opensolve-leaderboard-1"
RELEASE_FORMAT = "opensolve-release-1"
RELEASE_LEADERBOARD = "leaderboard.zip"  # where a release keeps its leaderboard's bundle


def add_manifest(archive: zipfile.ZipFile, fields: dict[str, Any], secret: str) -> dict[str, Any]:
    """Sign what has been written so far, with `fields`, which names the `format`. Nothing may be added afterwards.

    The members are read back, so the archive must be on a path or on a file that can be read as well as written.
    """
    files = {}
    for member in archive.infolist():
        if not member.is_dir():
            with archive.open(member) as file:
                files[member.filename] = fingerprint(file)
    manifest = signed({**fields, "public_key": public_key(secret), "files": files}, secret)
    archive.writestr(MANIFEST, json.dumps(manifest, indent=2) + "\n")
    return manifest


def fingerprint(file: IO[bytes]) -> dict[str, Any]:
    """A file's entry in a manifest."""
    digest, size = hashlib.sha256(), 0
    while chunk := file.read(2**20):
        digest.update(chunk)
        size += len(chunk)
    return {"sha256": digest.hexdigest(), "bytes": size}
