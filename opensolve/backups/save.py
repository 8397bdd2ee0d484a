"""Make a backup of a site that may be running, and may not have been migrated to this release."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from opensolve.backups import archive, keys, releases, tables
from opensolve.backups.tables import Schema, applied_migrations
from opensolve.db.schema import check_connection
from opensolve.errors import Refusal

TRIES = 5
NEWER = "The database is from a newer release of OpenSolve. Back it up with that one."


class _ConcurrentChange(Exception):
    """A migration ran, or a dataset release was issued, just as the backup began. The backup is retried."""


def back_up(path: Path) -> archive.Manifest:
    if path.exists():
        raise Refusal(f"{path} exists already. Choose another name.")
    if settings.EMBEDDED:
        connection.settings_dict["OPTIONS"]["transaction_mode"] = "DEFERRED"  # IMMEDIATE would block the site's writes
    check_connection()
    for _ in range(TRIES):
        with suppress(_ConcurrentChange):
            return _write(path)
    raise Refusal("The releases or the tables kept changing. Try again in a minute.")


def _write(path: Path) -> archive.Manifest:
    schema = Schema(applied_migrations(), if_newer=NEWER)
    if not schema.migrations:
        place = settings.DATA_FOLDER if settings.EMBEDDED else "the database at DATABASE_URL"
        raise Refusal(f"There is no site in {place}. Run this with the site's own variables.")
    with archive.writing(path) as file:
        try:
            releases.write_releases(file, listing := releases.list_releases())
        except FileNotFoundError:
            raise _ConcurrentChange from None
        manifest: archive.Manifest = {
            "made_at": f"{timezone.now():%Y-%m-%dT%H:%M:%SZ}",
            "migrations": schema.migrations,
            "keys": keys.write_keys(file),
            "tables": {},
        }
        with _snapshot(schema):
            # If the files were the same before and after the snapshot began, they are the ones that its rows name.
            if not releases.are_unchanged(listing):
                raise _ConcurrentChange
            for table, model in sorted(schema.models.items()):
                with file.open(tables.member_of(table), "w", force_zip64=True) as member:
                    manifest["tables"][table] = tables.write_table(model, member)
        archive.finish(file, manifest)
    return manifest


@contextmanager
def _snapshot(schema: Schema) -> Iterator[None]:
    """Every query in the block sees the database as it was at the start. This blocks only migrations."""
    with transaction.atomic(), connection.cursor() as cursor:
        if not settings.EMBEDDED:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            names = ", ".join(map(connection.ops.quote_name, sorted(schema.models)))
            cursor.execute(f"LOCK TABLE {names} IN ACCESS SHARE MODE")
        if applied_migrations() != schema.migrations:
            raise _ConcurrentChange
        yield
