"""Bring the database up to date, once, however many processes start together."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from opensolve.errors import Refusal

_ADVISORY_LOCK = 0x6F70656E  # any number that nothing else in the database uses


def prepare(*, upgrade: bool = False) -> None:
    """Create the tables if there are none. A production database that has some is upgraded only on request."""
    with alone():
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if executor.loader.applied_migrations and not (upgrade or settings.EMBEDDED):
            raise Refusal("The database is from an earlier version. Back it up, then run `opensolve migrate`.")
        call_command("migrate", verbosity=0, interactive=False)


def check_connection() -> None:
    """Connect past the pool, which would wait half a minute and then hide the reason."""
    if settings.EMBEDDED:
        return
    import psycopg

    try:
        psycopg.connect(**connection.get_connection_params()).close()
    except psycopg.Error as error:
        reason = str(error).splitlines()[0]
        raise Refusal(f"PostgreSQL cannot be reached ({reason}). Start it, or correct DATABASE_URL.") from None


@contextmanager
def alone() -> Iterator[None]:
    """Commands that need the database wait at their start until the block has ended."""
    if settings.EMBEDDED:
        with FileLock(settings.DATA_FOLDER / "migrate.lock"):
            yield
        return
    check_connection()
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
