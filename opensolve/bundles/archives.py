"""Open a bundle or a release from a zip file or a folder, either of which may wrap it in one more folder."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from opensolve.bundles.manifest import MANIFEST
from opensolve.errors import Refusal

MAX_FILES = 10_000
# A zip file may unpack to this many MiB, or this many times its own size, whichever is greater.
ANY_ZIP_MIB, TIMES_ITS_SIZE = 1024, 200
# What file managers, git and the Hugging Face client leave in a folder.
CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".gitattributes", ".cache"}


@dataclass(frozen=True)
class Member:
    size: int
    open: Callable[[], IO[bytes]]

    def read(self) -> bytes:
        with self.open() as file:
            return file.read(self.size)


Members = dict[str, Member]  # by path, relative to the manifest's folder


def is_clutter(name: str) -> bool:
    return any(part in CLUTTER or part.startswith("._") for part in name.split("/"))


@contextmanager
def open_archive(path: Path) -> Iterator[Members]:
    """Yield the archive's members. An error in reading one inside the block is also raised as a `Refusal`."""
    try:
        if path.is_dir():
            yield _in_folder(path)
        elif path.name == MANIFEST and path.is_file():
            yield _in_folder(path.parent)
        elif path.exists() and not path.is_file():
            raise Refusal("It must be a zip file or a folder. Save it to a file first.")
        else:
            with path.open("rb") as file, open_zip(file) as members:
                yield members
    except OSError as error:
        raise Refusal(f"Cannot read {error.filename or 'it'}: {error.strerror}.") from None


@contextmanager
def open_zip(file: IO[bytes]) -> Iterator[Members]:
    size = file.seek(0, os.SEEK_END)
    try:
        with zipfile.ZipFile(file) as archive:
            yield _in_zip(archive, size)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError):
        raise Refusal("It is not a zip file, or is damaged or cut short. Download it again.") from None


def _in_zip(archive: zipfile.ZipFile, size: int) -> Members:
    entries = archive.infolist()
    _limit_files(len(entries))
    if sum(entry.file_size for entry in entries) > max(ANY_ZIP_MIB * 2**20, TIMES_ITS_SIZE * size):
        raise Refusal(f"It would unpack to more than {ANY_ZIP_MIB:,} MiB and {TIMES_ITS_SIZE} times its own size.")
    members = {}
    for entry in entries:
        name = entry.filename.replace("\\", "/").removeprefix("./")  # PowerShell has written backslashes
        if not name or name.endswith("/"):
            continue
        # Python cannot bound the memory that the other kinds of compression take.
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal("It is encrypted, or compressed in an unusual way. Unpack it, and give the folder.")
        if name in members:
            raise Refusal(f"It holds two files named {name}.")
        members[name] = Member(entry.file_size, partial(archive.open, entry))
    names = [name for name in members if not is_clutter(name)]
    top = names[0].partition("/")[0] + "/" if names else ""
    if MANIFEST not in members and all(name.startswith(top) for name in names):
        return {name.removeprefix(top): member for name, member in members.items() if name.startswith(top)}
    return members


def _in_folder(folder: Path) -> Members:
    if not (folder / MANIFEST).is_file():
        inside = [path for path in folder.iterdir() if not is_clutter(path.name)]
        if len(inside) != 1 or not (inside[0] / MANIFEST).is_file():
            return {}
        folder = inside[0]
    members = {}
    for parent, folders, files in os.walk(folder, onerror=_raise):
        folders[:] = [name for name in folders if not is_clutter(name)]
        links = [name for name in folders if Path(parent, name).is_symlink()]  # os.walk would skip these
        for path in (Path(parent, name) for name in files + links):
            name = path.relative_to(folder).as_posix()
            if not path.is_file():
                raise Refusal(f"{name} is not an ordinary file.")
            members[name] = Member(path.stat().st_size, partial(_open, path))
            _limit_files(len(members))
    return members


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _limit_files(count: int) -> None:
    if count > MAX_FILES:
        raise Refusal(f"It is past the limit of {MAX_FILES:,} files.")


def _raise(error: OSError) -> None:
    raise error
