import click

from opensolve.db import schema


@click.command("migrate")
def command() -> None:
    """Create or upgrade the database. In embedded mode every command does this by itself."""
    schema.prepare(upgrade=True)
