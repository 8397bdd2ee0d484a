"""Write many rows that each get values of their own."""

from collections.abc import Sequence

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model


def update_each(rows: Sequence[Model], names: Sequence[str]) -> None:
    """As `bulk_update`, whose CASE expressions take longer to build than a query for each row. Use a transaction."""
    if not rows:
        return
    meta, connection = rows[0]._meta, connections[DEFAULT_DB_ALIAS]
    fields: list[Field[object, object]] = [field for field in meta.concrete_fields if field.name in names]
    assert len(fields) == len(names)
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    with connection.cursor() as cursor:
        cursor.executemany(
            f'UPDATE "{meta.db_table}" SET {changes} WHERE "{meta.pk.column}" = %s',
            [
                [field.get_db_prep_save(getattr(row, field.attname), connection) for field in (*fields, meta.pk)]
                for row in rows
            ],
        )
