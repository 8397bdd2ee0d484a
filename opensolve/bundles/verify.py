"""Check a bundle or a release: its signature, then its files, then its leaderboard."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opensolve.bundles.archives import Members, is_clutter, open_archive, open_zip
from opensolve.bundles.contents import as_record, read_json
from opensolve.bundles.manifest import LEADERBOARD_FORMAT, MANIFEST, RELEASE_FORMAT, RELEASE_LEADERBOARD, fingerprint
from opensolve.bundles.recompute import Recomputed, recompute
from opensolve.errors import Refusal
from opensolve.security import signatures

MAX_MANIFEST_MIB = 4
MAX_BUNDLE_MIB = 256  # a leaderboard's files are held in memory; a release's are not


@dataclass(frozen=True)
class Snapshot:
    snapshot: int
    fitted_at: str
    method: str


@dataclass(frozen=True)
class Release:
    title: str
    release: int
    revision: int
    questions: int
    withdrawn: int


@dataclass(frozen=True)
class Verified:
    format: str
    public_key: str
    files: int
    release: Release | None
    leaderboard: tuple[Snapshot, Recomputed] | None


def verify(path: Path, key: str | None) -> Verified:
    """Raises a Refusal that names the first fault. Without a key, the manifest's own is used."""
    with open_archive(path) as members:
        manifest = _signed_manifest(members, key)
        key, files = manifest["public_key"], manifest["files"]
        if manifest["format"] == LEADERBOARD_FORMAT:
            return Verified(LEADERBOARD_FORMAT, key, len(files), None, _leaderboard(members, manifest))
        release = as_record(Release, manifest, MANIFEST)
        _check_names(members, files)
        for name in sorted(files.keys() - {RELEASE_LEADERBOARD}):
            with members[name].open() as file:
                _check_file(name, fingerprint(file), files)
        inner = _inner_leaderboard(members, files, key) if RELEASE_LEADERBOARD in files else None
        return Verified(RELEASE_FORMAT, key, len(files), release, inner)


def _signed_manifest(members: Members, key: str | None) -> dict[str, Any]:
    if MANIFEST not in members:
        raise Refusal(f"It has no {MANIFEST}, so it is neither a leaderboard's bundle nor a release.")
    if members[MANIFEST].size > MAX_MANIFEST_MIB * 2**20:
        raise Refusal(f"{MANIFEST} is past the limit of {MAX_MANIFEST_MIB} MiB.")
    manifest = read_json(MANIFEST, members[MANIFEST].read())
    if not isinstance(manifest, dict) or not isinstance(kind := manifest.get("format"), str):
        raise Refusal(f"{MANIFEST} names no format, so this is neither a leaderboard's bundle nor a release.")
    if kind not in (LEADERBOARD_FORMAT, RELEASE_FORMAT):
        raise Refusal(
            f"This version of OpenSolve does not know the format {kind[:50]!r}. "
            f"It knows {LEADERBOARD_FORMAT!r} and {RELEASE_FORMAT!r}. If the file is newer, upgrade it."
        )
    if not isinstance(own_key := manifest.get("public_key"), str):
        raise Refusal(f"{MANIFEST}: public_key must be text.")
    signatures.check(manifest, own_key if key is None else key)
    if key not in (None, own_key):
        raise Refusal(f"{MANIFEST} names another key than the one that signed it.")
    files = manifest.get("files")
    if not isinstance(files, dict) or not all(isinstance(entry, dict) for entry in files.values()):
        raise Refusal(f"{MANIFEST}: files must give each file's sha256 and bytes.")
    return manifest


def _check_names(members: Members, files: dict[str, Any]) -> None:
    """Check the files' names and sizes, so that an obvious mismatch is refused before gigabytes are read."""
    for name, entry in files.items():
        if name not in members:
            raise Refusal(f"{name} is missing.")
        if members[name].size != entry.get("bytes"):
            raise _changed(name)
    for name in members:
        if name not in files and name != MANIFEST and not is_clutter(name):
            raise Refusal(f"{name} is not in the signed list of files. It was added afterwards.")


def _check_file(name: str, found: dict[str, Any], files: dict[str, Any]) -> None:
    if found["sha256"] != files[name].get("sha256"):
        raise _changed(name)


def _changed(name: str) -> Refusal:
    return Refusal(f"{name} does not match its checksum. It was changed after it was signed.")


def _read_checked(names: list[str], members: Members, files: dict[str, Any]) -> dict[str, bytes]:
    """Read and verify the files. Each is read only once, so that it cannot change between its check and its use."""
    if sum(members[name].size for name in names) > MAX_BUNDLE_MIB * 2**20:
        raise Refusal(f"The leaderboard's bundle is past the limit of {MAX_BUNDLE_MIB} MiB.")
    contents = {name: members[name].read() for name in names}
    for name, content in contents.items():
        _check_file(name, fingerprint(io.BytesIO(content)), files)
    return contents


def _leaderboard(members: Members, manifest: dict[str, Any]) -> tuple[Snapshot, Recomputed]:
    snapshot, files = as_record(Snapshot, manifest, MANIFEST), manifest["files"]
    _check_names(members, files)
    return snapshot, recompute(snapshot.method, _read_checked(list(files), members, files))


def _inner_leaderboard(members: Members, files: dict[str, Any], key: str) -> tuple[Snapshot, Recomputed]:
    content = _read_checked([RELEASE_LEADERBOARD], members, files)[RELEASE_LEADERBOARD]
    try:
        with open_zip(io.BytesIO(content)) as inner:
            manifest = _signed_manifest(inner, key)
            if manifest["format"] != LEADERBOARD_FORMAT:
                raise Refusal("It is not a leaderboard's bundle.")
            return _leaderboard(inner, manifest)
    except Refusal as refusal:
        raise Refusal(f"{RELEASE_LEADERBOARD}: {refusal}") from None
