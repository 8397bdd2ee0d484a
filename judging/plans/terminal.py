"""`opensolve evaluate` with no site to ask: the evaluation runs in the command's own process."""

from typing import Any

from agents.roster.startup import ensure_roster, install_local_models
from judging.plans import evaluating
from judging.plans.payload import check_payload
from opensolve import database, terminal


def evaluate_here(payload: dict[str, Any]) -> dict[str, Any]:
    check_payload(payload)
    database.prepare()
    ensure_roster(terminal.err)
    install_local_models(terminal.err)
    return evaluating.evaluate(payload, None)
