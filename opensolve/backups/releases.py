"""Back up and restore the releases folder, the only data that a site keeps besides its database and keys."""

import shutil
import zipfile
from contextlib import ExitStack

from django.conf import settings

from opensolve.backups.archive import MEMBER
from opensolve.bundles.manifest import fingerprint
from opensolve.errors import Refusal

Listing = dict[str, tuple[int, int]]  # the size and modification time of each file, by its path in the data folder


def list_releases() -> Listing:
    """List the release files, leaving out the temporary folders of builds in progress."""
    listing = {}
    for path in sorted(settings.DATA_FOLDER.glob("releases/*/*")):
        name = path.relative_to(settings.DATA_FOLDER).as_posix()
        if MEMBER.fullmatch(name) and path.is_file():
            status = path.stat()
            listing[name] = status.st_size, status.st_mtime_ns
    return listing


def are_unchanged(listing: Listing) -> bool:
    try:
        return list_releases() == listing
    except FileNotFoundError:
        return False


def write_releases(archive: zipfile.ZipFile, listing: Listing) -> None:
    for name in listing:
        with (settings.DATA_FOLDER / name).open("rb") as file, archive.open(name, "w", force_zip64=True) as member:
            shutil.copyfileobj(file, member)


def check_folder(archive: zipfile.ZipFile) -> None:
    """Refuse if the folder has files from outside the backup. Its own may be there if only the database is new."""
    held = set(archive.namelist())
    for name in list_releases():
        if name in held:
            with (settings.DATA_FOLDER / name).open("rb") as file, archive.open(name) as member:
                if fingerprint(file) == fingerprint(member):
                    continue
        raise Refusal(
            f"{settings.DATA_FOLDER / name} is not from this backup. "
            "Move the releases folder away, or choose another OPENSOLVE_HOME."
        )


def place_releases(archive: zipfile.ZipFile, undo: ExitStack) -> None:
    for name in archive.namelist():
        path = settings.DATA_FOLDER / name
        if not name.startswith("releases/") or path.exists():
            continue
        for folder in (path.parent.parent, path.parent):
            if not folder.exists():
                folder.mkdir()
                undo.callback(folder.rmdir)
        partial = path.with_name(".partial")
        undo.callback(partial.unlink, missing_ok=True)
        with archive.open(name) as member, partial.open("wb") as file:
            shutil.copyfileobj(member, file)
        undo.callback(partial.replace(path).unlink)
