"""Write many rows that each get values of their own, for less than Django's bulk methods take."""

from collections.abc import Collection, Sequence
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model

Row = TypeVar("Row", bound=Model)

MOST_PARAMETERS = 30_000  # SQLite takes 32,766 in one statement


def insert_each(rows: Sequence[Row]) -> Sequence[Row]:
    """As `bulk_create`, for plain values and ids that the database gives. Use a transaction."""
    if not rows:
        return rows
    meta = rows[0]._meta
    fields = [field for field in meta.concrete_fields if not field.primary_key]
    columns, places = ", ".join(f'"{field.column}"' for field in fields), f"({', '.join(['%s'] * len(fields))})"
    at_once = MOST_PARAMETERS // len(fields)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        for some in (rows[start : start + at_once] for start in range(0, len(rows), at_once)):
            values = ", ".join([places] * len(some))
            cursor.execute(
                f'INSERT INTO "{meta.db_table}" ({columns}) VALUES {values} RETURNING "{meta.pk.column}"',
                [value for row in _prepared(some, fields, adding=True) for value in row],
            )
            for row, (pk,) in zip(some, sorted(cursor.fetchall()), strict=True):
                row.pk, row._state.adding, row._state.db = pk, False, DEFAULT_DB_ALIAS
    return rows


def update_each(rows: Sequence[Model], names: Collection[str]) -> None:
    """As `bulk_update`, whose CASE expressions take longer to build than a query for each row. Use a transaction."""
    if not rows:
        return
    meta = rows[0]._meta
    fields = [field for field in meta.concrete_fields if field.name in names]
    assert len(fields) == len(names)
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.executemany(
            f'UPDATE "{meta.db_table}" SET {changes} WHERE "{meta.pk.column}" = %s',
            _prepared(rows, [*fields, meta.pk], adding=False),
        )


def _prepared(rows: Sequence[Model], fields: "Sequence[Field[Any, Any]]", *, adding: bool) -> list[tuple[Any, ...]]:
    """Each row's values, as the database takes them. Most are the same in every row, and are converted once."""
    connection, columns = connections[DEFAULT_DB_ALIAS], []
    for field in fields:
        values = [field.pre_save(row, adding) for row in rows]
        distinct = {id(value): value for value in values}
        converted = {key: field.get_db_prep_save(value, connection) for key, value in distinct.items()}
        columns.append([converted[id(value)] for value in values])
    return list(zip(*columns, strict=True))
