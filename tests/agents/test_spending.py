import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.utils import timezone

from agents.calls.gateway import Request, prompt_for
from agents.calls.runner import call_model
from agents.models import Call, Hold, Tally
from arena.models import Round
from opensolve.providers.types import Message
from tests.support.arena import Person, agents_of, failures_of, scorecards, settle
from tests.support.behaviours import fails, fair, hangs, held
from tests.support.waiting import until

# The fake provider reports 100 tokens in and 20 out, so a call costs two cents. It holds just that, too.
EXACT = {"input_price": 0, "output_price": 1000, "max_tokens": 20}
CENT = 10**7


def spent(scope, unit="dollars"):
    return sorted(Tally.objects.filter(scope=scope, unit=unit).values_list("spent", flat=True))


def priced(roster, **fields):
    for name, merit in (("alpha", 3), ("bravo", 2), ("charlie", 1)):
        roster.agent(name, f"Merit {merit}.", **EXACT | fields)
    roster.judge("juliet", fair, **EXACT | fields)


@pytest.mark.parametrize("unit", ["dollars", "tokens"])
def test_fifty_concurrent_rounds_never_exceed_a_cap(roster, provider, settings, unit):
    """What is spent is counted at the provider, and each kind of cap is reached."""
    if unit == "dollars":
        each, caps = 2, {"round": 10, "user": 70, "model": 90, "site": 290}
        settings.DOLLAR_CAPS = {scope: Decimal(cents) / 100 for scope, cents in caps.items()}
        priced(roster)
    else:
        each, caps = 120, {"round": 2700, "user": 6000, "model": 7000, "site": 20_000}
        settings.TOKEN_CAPS = caps
        priced(roster, input_price="", output_price="")
    askers = [Person(f"asker{number}") for number in range(5)]
    start = threading.Barrier(10)

    def ask(number):
        start.wait(60)
        try:
            return askers[number % 5].post_question(f"Question {number % 5}-{number}?").status_code
        finally:
            connection.close()

    gate = threading.Event()
    for name, behaviour in list(provider.behaviours.items()):
        provider.behaviours[name] = lambda request, then=behaviour: gate.wait(60) and then(request)
    with ThreadPoolExecutor(10) as pool:
        assert set(pool.map(ask, range(50))) == {201}
    assert Round.objects.filter(state__in=Round.LIVE).count() == 50
    gate.set()
    until(lambda: not Round.objects.filter(state__in=Round.LIVE).exists(), 300)

    rounds = [request.text.partition("Question ")[2].partition("?")[0] for request in provider.requests]
    calls = {
        "round": Counter(rounds),
        "user": Counter(round[0] for round in rounds),
        "model": Counter(request.body["model"] for request in provider.requests),
        "site": Counter("all" for _ in rounds),
    }
    for scope, counts in calls.items():
        assert each * max(counts.values()) <= caps[scope], scope
    assert each * len(rounds) > 0.8 * caps["site"]
    assert spent("site", unit) == [each * len(rounds) * (CENT if unit == "dollars" else 1)]
    assert (Hold.objects.count(), set(Tally.objects.values_list("held", flat=True))) == (0, {0})
    assert Round.objects.filter(limit_reached="spend").count() > 40


@pytest.mark.parametrize("scope", ["round", "user", "site"])
def test_at_a_cap_a_round_ends_with_what_it_has_and_says_so(roster, provider, ada, client, settings, scope):
    settings.DOLLAR_CAPS = settings.DOLLAR_CAPS | {scope: Decimal("0.14")}
    priced(roster)
    id = ada.wait(ada.ask())
    assert "reached a spending cap" in client.get(f"/q/{id}").text
    result = ada.reveal(id)
    assert (len(provider.requests), len(result["ballots"]), result["cost"]) == (7, 4, pytest.approx(0.14))
    assert (result["limit_reached"], failures_of(result)) == ("spend", {("juliet", "judge", f"{scope}_cap")})
    assert all(entry["score"] for entry in result["ranking"])
    settle()
    assert scorecards(client)["juliet"]["figures"]["failures"]["value"] == 0


def test_only_the_user_over_their_budget_is_refused_and_only_until_midnight(roster, provider, ada, bob, settings):
    settings.DOLLAR_CAPS = settings.DOLLAR_CAPS | {"user": Decimal("0.18")}
    priced(roster)
    ada.run("Why?")
    refused = ada.post_question("How?")
    assert (refused.status_code, len(provider.requests)) == (429, 9)
    assert "00:00 UTC" in refused.json()["detail"] and 0 < int(refused["Retry-After"]) <= 86_400
    assert ada.post_question("Why?").status_code == 200  # a reused round costs nothing
    assert bob.run()["limit_reached"] == ""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timezone, "now", lambda now=timezone.now: now() + timedelta(days=1))
        assert ada.run("How?")["limit_reached"] == ""


def test_an_agent_whose_model_has_spent_its_day_sits_out(roster, ada):
    priced(roster)
    roster.agent("alpha", "Merit 3.", **EXACT, daily_dollars=0.03)
    assert agents_of(ada.run()) == ["alpha", "bravo", "charlie"]
    result = ada.run()
    assert (agents_of(result), result["failures"]) == (["bravo", "charlie"], [])


def test_calls_that_hold_far_more_than_they_spend_take_turns_and_all_succeed(roster, provider, ada, settings):
    settings.DOLLAR_CAPS = settings.DOLLAR_CAPS | {"round": Decimal("1.50")}
    priced(roster, max_tokens=1000)
    result = ada.run()
    assert (result["failures"], result["limit_reached"], len(result["ballots"])) == ([], "", 6)
    assert (spent("round"), provider.most_open_calls["juliet-id"]) == ([18 * CENT], 1)


def test_a_question_that_no_round_could_pay_for_is_refused(roster, provider, ada):
    roster.agent("alpha", "Fine.", input_price=100, output_price=0)
    assert (ada.post_question("x" * 60_000).status_code, provider.requests) == (413, [])
    assert ada.post_question("x").status_code == 201


def call(model):
    return call_model(Request(model, prompt_for(model, "", Message("user", "Hello")), "doctor"))


@pytest.mark.parametrize(
    ("behaviour", "cents"),
    [
        ("Hi.", 2),
        (fails(401), 0),
        (hangs, 100),
        ({"choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}]}, 0.3),
    ],
    ids=["as reported", "turned away", "cut off", "no usage reported"],
)
def test_a_call_is_settled_at_what_it_may_have_cost(roster, behaviour, cents):
    call(roster.agent("alpha", behaviour, **EXACT | {"max_tokens": 1000, "timeout": 1}))
    assert spent("site") == spent("model") == [round(cents * CENT)]


def test_a_limit_raised_through_options_is_reserved_for(roster, provider):
    model = roster.agent("alpha", "Hi.", **EXACT, options={"max_tokens": 60_000})
    assert (call(model).cause, provider.requests) == ("model_cap", [])


def test_a_free_model_is_under_no_cap(roster, settings):
    settings.DOLLAR_CAPS = settings.TOKEN_CAPS = dict.fromkeys(settings.TOKEN_CAPS, 0)
    assert call(roster.agent("alpha", "Hi.", runtime="vllm")).cause == ""
    assert call(roster.agent("bravo", "Hi.")).cause == "model_cap"


def test_what_a_dead_worker_held_counts_as_spent_and_only_once(roster, provider):
    gate = threading.Event()
    model = roster.agent("alpha", held(gate, "", "Hi."), **EXACT | {"max_tokens": 100}, daily_dollars=0.15)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(lambda: (call(model), connection.close()))
        until(lambda: provider.requests)
        Hold.objects.update(until=timezone.now())
        assert call(model).cause == "model_cap"
        gate.set()
        first.result()
    assert (Call.objects.count(), spent("model"), Tally.objects.get(scope="model").held) == (1, [10 * CENT], 0)


def test_the_dashboard_shows_spend_queues_and_failures_to_administrators_only(roster, root, mod):
    priced(roster)
    roster.agent("broken", fails(401))
    root.run()
    roster.agent("slow", hangs)
    root.ask()
    until(lambda: "arena.answer" in root.browser.get("/admin/").text)
    page = root.browser.get("/admin/").text
    assert "of $100.00" in page and "User root" in page and "Model juliet" in page and "broken: bad key" in page
    assert "of $100.00" not in mod.browser.get("/admin/").text


@pytest.mark.parametrize("role", ["judge", "moderate"])
def test_a_round_that_could_not_be_judged_or_checked_within_the_budget_is_refused(
    roster, provider, ada, settings, role
):
    settings.DOLLAR_CAPS = settings.DOLLAR_CAPS | {"user": Decimal("0.50")}
    roster.agent("alpha", "Fine.", **EXACT)
    roster.model("dear", "safe", role, **EXACT | {"max_tokens": 1000})
    assert (ada.post_question().status_code, provider.requests) == (429, [])
