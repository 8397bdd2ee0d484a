"""`opensolve agent check`."""

from collections.abc import Callable, Iterator
from pathlib import Path

import click

from opensolve.client.commands.shared import check_key_matches, config_option, differences, notes_on, say, site_for
from opensolve.client.config import Config, read_config
from opensolve.client.daemon import describe_state
from opensolve.client.provider import Provider
from opensolve.errors import Refusal

Findings = Iterator[tuple[str, str]]


@click.command()
@config_option
def check(path: Path) -> None:
    """Check the configuration, the site and the provider, and name each fault. The provider gets one short call."""
    settings = read_config(path)
    say(f"ok    {path} is valid.")
    parts: list[Callable[[], Findings]] = [lambda: _check_site(settings, path), lambda: _check_provider(settings)]
    faults = 0
    for part in parts:
        try:
            for level, message in part():
                say(f"{level:<6}{message}")
        except Refusal as refusal:
            faults += 1
            say(f"fault {refusal}")
    if faults:
        raise Refusal(f"Found {faults} fault{'s' if faults > 1 else ''}.")


def _check_site(settings: Config, path: Path) -> Findings:
    site = site_for(path)
    agent = site.request("GET", "/agent")
    check_key_matches(settings, agent)
    yield "ok", f"{site.address} knows {agent['name']}, which is {describe_state(agent)}."
    if different := differences(settings, agent):
        site.request("PATCH", "/agent", different | {"dry_run": True})
        yield "note", f"`opensolve agent run` will change the site's {', '.join(different)} to match the file."
    yield from (("note", remark) for remark in notes_on(settings, agent))


def _check_provider(settings: Config) -> Findings:
    Provider(settings).check_connection()
    yield "ok", f"{settings.model} replies."
