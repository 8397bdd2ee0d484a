from pathlib import Path

import click
from django.db import transaction

from agents.roster.file import read_roster
from agents.roster.startup import describe_roster, install_local_models
from agents.roster.store import retire_detected, store_entries
from opensolve.commands import terminal


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
def roster(file: Path) -> None:
    """Add or update the models in FILE, a TOML file of [[models]] entries."""
    entries = read_roster(file)
    with transaction.atomic():
        stored = store_entries(entries)
        replaced = retire_detected()
    terminal.out.print(f"Loaded {len(stored)} model{'s' if len(stored) > 1 else ''}.")
    if replaced:
        terminal.out.print(f"Switched off the models that stood in for a roster: {', '.join(replaced)}.")
    describe_roster(terminal.out)
    install_local_models(terminal.err)
