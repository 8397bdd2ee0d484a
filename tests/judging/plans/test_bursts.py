"""Evaluations that share their queries are still limited, and accounted for, one by one."""

from functools import partial
from itertools import chain

from agents.calls import budgets
from agents.models import Call, Hold, Tally
from judging.models import Trio
from judging.plans import books
from opensolve.accounts.models import RateWindow
from tests.support.arena import Person
from tests.support.batches import in_one_batch
from tests.support.reviewers import APPROVE, REJECT, send


def test_a_batch_stops_at_each_rate_and_counts_only_what_it_admits(panel, ada, bob, settings):
    settings.EVALUATIONS_PER_HOUR, settings.ACCOUNTS_PER_ADDRESS = 2, 2
    callers = ada, ada, ada, bob, bob, Person("eve")
    replies = [each.result() for each in in_one_batch(books._admit, *(partial(send, who) for who in callers))]
    assert [reply.status_code for reply in replies] == [200, 200, 429, 200, 200, 429]
    assert [replies[n].json()["detail"].split()[:2] for n in (2, 5)] == [["You", "have"], ["Your", "network"]]
    assert sorted(RateWindow.objects.values_list("count", flat=True)) == [0, 2, 2, 4]


def test_a_batch_holds_for_whole_evaluations_and_never_past_a_cap(panel, ada, bob, settings, monkeypatch):
    granted, work = [], budgets.try_to_hold._work

    def watched(orders):
        holds = work(orders)
        granted.append(([len(each) for each in holds], Tally.objects.get(scope="site").held, [*chain(*holds)]))
        return holds

    monkeypatch.setattr(budgets.try_to_hold, "_work", watched)
    settings.TOKEN_CAPS = settings.TOKEN_CAPS | {"user": 45_000}  # four calls' worth
    replies = in_one_batch(budgets.try_to_hold, *(partial(send, who) for who in (ada, ada, bob)))
    counts, held, holds = granted[0]
    assert (counts, held) == ([3, 0, 3], sum(hold.amount for hold in holds))
    assert [reply.result().json()["decision"] for reply in replies] == ["proceed"] * 3


def test_a_batch_settles_and_counts_every_evaluation(panel, ada, bob):
    panel.says(lambda request: REJECT if "Risky" in request.text else APPROVE)
    in_one_batch(books.close, partial(send, ada), partial(send, ada, task="Risky"), partial(send, bob))
    spent = dict(Tally.objects.filter(scope="user").values_list("subject", "spent"))
    assert spent == {ada.user.pk: 6 * 120, bob.user.pk: 3 * 120}
    assert (Call.objects.count(), Hold.objects.count(), Tally.objects.exclude(held=0).count()) == (9, 0, 0)
    assert Trio.objects.values_list("proceed", "arbitrate", "conflicts").get() == (2, 1, 1)
