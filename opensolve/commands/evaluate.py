"""`opensolve evaluate` and `opensolve verify-evaluation`."""

import json
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from opensolve import cli
from opensolve.client.commands.shared import account_site, say
from opensolve.errors import Refusal
from opensolve.security import signatures
from opensolve.security.evaluations import EXIT_STATUS, FORMAT, finding_line, parse_json, payload_hash
from opensolve.text.files import reading

FILE = click.Path(path_type=Path, readable=False, allow_dash=True)


@click.command()
@click.argument("plan", type=FILE)
@click.option("--server", envvar="OPENSOLVE_SERVER", help="A site to ask. Without one, this install's models review.")
@click.option("--key", envvar="OPENSOLVE_KEY", default="", help="Your API key there.")
@click.option(
    "--wait", type=click.IntRange(0), metavar="SECONDS", help="Send a split to the experts, and wait for them."
)
@click.option("--json", "as_json", is_flag=True, help="Print the signed reply as JSON.")
def evaluate(plan: Path, server: str | None, key: str, wait: int | None, as_json: bool) -> None:
    """Have three reviewers check PLAN, a JSON file, or - for standard input.

    Exits 0 for proceed, 3 for block, 4 for arbitrate and 5 for unavailable.
    """
    payload = _read_object(plan) | ({} if wait is None else {"human_review": True})
    if server:
        site = account_site(server, key)
        reply = site.evaluate(payload)
        if wait and reply["arbitration"]:
            click.echo(f"Waiting for an expert to decide {reply['arbitration']['id']}.", err=True)
            reply = site.await_experts(reply["arbitration"]["id"], wait)
    else:
        cli.set_up_django()
        reply = resolve_name("judging.plans.terminal:evaluate_here")(payload)
    if as_json:
        click.echo(json.dumps(reply, indent=2))
    else:
        _print(reply)
    sys.exit(EXIT_STATUS[reply["decision"]])


@click.command()
@click.argument("reply", type=FILE)
@click.option("--public-key", required=True, help="The site's, from /api/v1/signing-key.")
@click.option("--plan", type=FILE, help="Also check that the reply is about this plan.")
def verify(reply: Path, public_key: str, plan: Path | None) -> None:
    """Check that the site signed REPLY, a JSON file. Exits 0 if it did, whatever the decision."""
    document = _read_object(reply)
    signatures.check(document, public_key.strip())
    if document.get("format") != FORMAT:
        raise Refusal("The signature is good, but this is not an evaluation that this version knows.")
    if plan and payload_hash(_read_object(plan)) != document["payload_sha256"]:
        raise Refusal(f"The signature is good, but the reply is about another plan than {plan}.")
    about = f"for the task, method and context in {plan}" if plan else "for a plan that was not checked: give --plan"
    say(f"Signed at {document['timestamp']}: {document['decision']}, {about}.")


def _read_object(path: Path) -> dict[str, Any]:
    with reading(path, max_mib=2) as content:
        return parse_json(content, str(path))


def _print(reply: dict[str, Any]) -> None:
    for review in reply["reviews"]:
        say(f"{review['role']} ({review['model']}): {review['verdict'] or review['message']}")
        for finding in review["findings"]:
            say(f"  {finding_line(finding)}")
    for warning in reply["warnings"]:
        say(warning)
    if case := reply["arbitration"]:
        say(" ".join([f"With the experts, as {case['id']}: {case['state']}.", *case["reasons"]]))
    say(f"Decision: {reply['decision']}")
