"""Read all that an install stores with the databases' own drivers, in a form that is the same for both."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import psycopg
from psycopg.rows import dict_row
from psycopg.types.json import set_json_loads


def home_of(install):
    return Path(install.variables["OPENSOLVE_HOME"])


def connected(install):
    if address := install.variables["DATABASE_URL"]:
        return closing(psycopg.connect(address, autocommit=True))
    return closing(sqlite3.connect(home_of(install) / "opensolve.sqlite3", timeout=60, isolation_level=None))


def rows_of(install):
    """Every table's rows, by their primary keys."""
    with connected(install) as database:
        tables = dict((_in_postgres if install.variables["DATABASE_URL"] else _in_sqlite)(database))
    return {table: {row.get("id", next(iter(row.values()))): row for row in rows} for table, rows in tables.items()}


def last_ids_of(install):
    query = "SELECT name, seq FROM sqlite_sequence"
    if install.variables["DATABASE_URL"]:
        query = "SELECT replace(sequencename, '_id_seq', ''), last_value FROM pg_sequences"
    with connected(install) as database:
        return {table: id for table, id in database.execute(query) if id and table != "django_migrations"}


def releases_of(install):
    home = home_of(install)
    return {path.relative_to(home): path.is_dir() or path.read_bytes() for path in home.glob("releases/**/*")}


def _in_sqlite(database):
    database.row_factory = sqlite3.Row
    listing = "SELECT name, sql FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    for table, definition in database.execute(listing).fetchall():
        rows = [dict(row) for row in database.execute(f'SELECT * FROM "{table}"')]
        for column in re.findall(r'JSON_VALID\("(\w+)"\)', definition):
            for row in rows:
                row[column] = row[column] and _parsed(row[column])
        yield table, rows


def _in_postgres(database):
    set_json_loads(_parsed, database)
    for (table,) in database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall():
        rows = database.cursor(row_factory=dict_row).execute(f'SELECT * FROM "{table}"')
        yield table, [{column: _as_in_sqlite(value) for column, value in row.items()} for row in rows]


def _parsed(text):
    """In a list, so that JSON's null is not taken for the column's."""
    return [json.loads(text)]


def _as_in_sqlite(value):
    match value:
        case datetime():
            return str(value.astimezone(UTC).replace(tzinfo=None))
        case date():
            return str(value)
        case Decimal():
            return float(value)
        case UUID():
            return value.hex
    return value
