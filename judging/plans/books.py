"""What an evaluation reads from the database before its reviews, and writes after, in batches with others."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings
from django.db import transaction

from agents.calls.tab import Tab
from agents.models import Model
from judging.models import Trio
from opensolve.accounts import rates, windows
from opensolve.accounts.models import User
from opensolve.batches import Batched


@dataclass(frozen=True)
class Outcome:
    tab: Tab
    trio: str
    counts: dict[str, int]  # what to add to the trio's fields


def admit(caller: User | None, address: str) -> list[Model]:
    """Count the evaluation against its caller's rate, or refuse it. Returns the roster, which others may share."""
    limits = rates.limits_on(caller, "evaluations", settings.EVALUATIONS_PER_HOUR, address) if caller else []
    reached, roster = _admit(limits)
    if reached:
        raise rates.refusal(reached)
    return roster


@Batched
def _admit(uses: Sequence[list[rates.Rate]]) -> list[tuple[windows.Reached[rates.Rate] | None, list[Model]]]:
    roster = list(Model.objects.filter(enabled=True))
    with transaction.atomic():
        return [(reached, roster) for reached in windows.count_each(uses)]


@Batched
def close(outcomes: Sequence[Outcome]) -> list[None]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for outcome in outcomes:
        counts[outcome.trio].update(outcome.counts)
    with transaction.atomic():
        Tab.close_all([outcome.tab for outcome in outcomes])
        for trio in sorted(counts):  # in one order, so that two processes cannot wait for each other
            Trio.count(trio, counts[trio])
    return [None] * len(outcomes)
