"""`opensolve evaluate` without --server: the evaluation runs in the command's own process."""

from typing import Any

from agents.roster.startup import ensure_roster, install_local_models
from judging.plans import evaluation
from judging.plans.payload import check_payload
from opensolve.commands import terminal
from opensolve.db import schema


def evaluate_here(payload: dict[str, Any]) -> dict[str, Any]:
    check_payload(payload)
    schema.prepare()
    ensure_roster(terminal.err)
    install_local_models(terminal.err)
    return evaluation.evaluate_plan(payload, None)
