"""This app's part of a person's data export and account deletion: their expert work and their stored plans."""

from collections.abc import Iterator
from typing import Any

from django.db.models import F

from judging.cases.decisions import as_shown
from judging.models import Decision, Expert
from judging.plans import arbitration
from opensolve.accounts.deletion import anonymise_in_admin_log
from opensolve.accounts.models import User
from opensolve.accounts.signals import Sections


def collect(user: User, **signal: Any) -> Sections:
    application = Expert.objects.filter(user=user).values("categories", "background", "state", "created_at")
    plans = user.arbitrations.values("slug", "reply", "webhook_url", plan=F("case__question"), state=F("case__state"))
    return {"expert_application": application, "expert_decisions": _decisions(user), "plans": plans.iterator()}


def erase(user: User, **signal: Any) -> None:
    """Keep finished decisions anonymously, since judges are measured against them. Release any leased case."""
    arbitration.erase(user.arbitrations.all())
    user.decisions.exclude(state=Decision.State.MADE).delete()
    for expert in Expert.objects.filter(user=user):
        anonymise_in_admin_log(expert)


def _decisions(user: User) -> Iterator[dict[str, Any]]:
    """Export only each case's id, because its texts are other people's and may be private."""
    for decision in user.decisions.iterator():
        yield {
            "case": decision.case_id,
            "state": decision.state,
            "choice": as_shown(decision.choice, decision),
            "reason": decision.reason,
            "arbitration": decision.final,
            "ended_at": decision.ended_at,
        }
