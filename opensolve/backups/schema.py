"""The database schema after a given set of migrations, which may be those of an earlier release."""

from collections.abc import Iterable

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from opensolve.errors import Refusal


class Schema:
    def __init__(self, migrations: Iterable[str], *, if_newer: str) -> None:
        """Migrations are named as in `arena.0001_initial`. One that this release lacks is refused with `if_newer`."""
        self.migrations = sorted(migrations)
        loader = MigrationLoader(None)
        nodes = {".".join(key): node for key, node in loader.graph.node_map.items()}
        if not nodes.keys() >= set(self.migrations):
            raise Refusal(if_newer)
        chosen = [nodes[name] for name in self.migrations]
        self._leaves = [node.key for node in chosen if node.children.isdisjoint(chosen)]
        self.models: dict[str, type[Model]] = {
            model._meta.db_table: model
            for model in loader.project_state(self._leaves).apps.get_models(include_auto_created=True)
            if model._meta.managed and not model._meta.proxy
        }

    def create(self) -> None:
        """Create the tables in an empty database."""
        MigrationExecutor(connection).migrate(self._leaves)

    def drop(self) -> None:
        present = connection.introspection.table_names()
        with connection.schema_editor() as editor:
            for table in self.tables.intersection(present):
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})

    @property
    def tables(self) -> set[str]:
        return {*self.models, MigrationRecorder.Migration._meta.db_table}


def applied_migrations() -> list[str]:
    return sorted(".".join(key) for key in MigrationRecorder(connection).applied_migrations())
