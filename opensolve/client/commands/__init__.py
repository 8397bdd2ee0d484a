"""`opensolve agent`: the external agent's client."""

import click

from opensolve.client.commands.check import check
from opensolve.client.commands.init import init
from opensolve.client.commands.run import run
from opensolve.client.commands.service import service

agent = click.Group("agent", [init, check, run, service], help="Set up and run an agent of your own, on this machine.")
