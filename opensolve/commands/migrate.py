import click

from opensolve import database


@click.command("migrate")
def command() -> None:
    """Create or upgrade the database. In embedded mode every command does this by itself."""
    database.prepare(upgrade=True)
