"""`opensolve agent service`."""

import re
import shlex
from pathlib import Path

import click

from opensolve.client import credentials, unit
from opensolve.client.commands.shared import config_option, say
from opensolve.client.config import read_config
from opensolve.client.provider import Provider
from opensolve.errors import Refusal


@click.command()
@config_option
@click.option("--cpu", type=click.IntRange(1, 1600), default=50, show_default=True, help="Per cent of one core.")
@click.option("--memory", type=click.IntRange(64), default=256, show_default=True, help="In MiB.")
@click.option("--pin-addresses", is_flag=True, help="Allow only the addresses that the site and provider have now.")
def service(path: Path, cpu: int, memory: int, pin_addresses: bool) -> None:
    """Write a systemd unit, and a file of its secrets, beside the configuration. Nothing is installed."""
    settings, found = read_config(path), credentials.find(credentials.beside(path))
    variables = {credentials.SERVER_VARIABLE: found.server, credentials.KEY_VARIABLE: found.key}
    if provider_key := Provider(settings).endpoint.api_key:
        variables[settings.key_variable] = provider_key
    name = "-".join(["opensolve-agent", *re.findall(r"[a-z0-9]+", settings.agent_name.lower())])
    config = path.resolve()
    file, secrets = config.with_name(f"{name}.service"), config.with_name(f"{name}.env")
    text = unit.unit_text(
        config, secrets, [found.server, settings.address], cpu=cpu, memory=memory, pinned=pin_addresses
    )
    try:
        credentials.write_private(secrets, unit.environment_text(variables))
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise Refusal(f"Cannot write to {config.parent}: {error.strerror}.") from None
    say(f"Wrote {file.name}, and its keys to {secrets.name}. To start it:\n")
    say(f"  sudo install -m 644 {shlex.quote(str(file))} /etc/systemd/system/")
    say(f"  sudo systemctl enable --now {file.name}")
