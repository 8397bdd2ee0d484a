import time

import pytest
from django.db import connection

from agents.calls import gateway
from agents.models import Budget, Call
from opensolve.providers.types import Message
from tests.support.behaviours import fails, in_turn


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between tries, which are noted instead of waited for."""

    class Pauses(list):
        wait = list.append

        def is_set(self):
            return False

    return Pauses()


def call(model, schema=None, **options):
    return gateway.call_model(
        model, gateway.prompt_for(model, "", Message("user", "Hi"), schema=schema), purpose="t", **options
    )


def test_a_passing_fault_is_retried_with_growing_pauses_and_each_try_is_recorded(roster, pauses):
    model = roster.agent("alpha", in_turn(fails(500), fails(503), "Hello."))
    assert call(model, stop=pauses).reply == "Hello."
    assert 0.3 < pauses[0] < 0.7 < pauses[1] < 1.3
    assert list(Call.objects.order_by("pk").values_list("cause", flat=True)) == ["unavailable", "unavailable", ""]
    assert Call.objects.last().request["messages"] == [{"role": "user", "content": "Hi"}]


def test_retry_after_is_obeyed(roster, pauses):
    assert call(roster.agent("alpha", in_turn(fails(429, Retry_After="7"), "Hello.")), stop=pauses).cause == ""
    assert pauses == [7]


def test_a_wait_that_would_pass_the_deadline_is_not_begun(roster, pauses):
    assert call(roster.agent("alpha", fails(429, Retry_After="600")), stop=pauses).cause == "rate_limit"
    assert pauses == []


@pytest.mark.parametrize(("status", "tries"), [(500, 3), (429, 3), (400, 1), (401, 1), (402, 1), (404, 1)])
def test_only_faults_that_may_pass_are_retried(roster, provider, pauses, status, tries):
    call(roster.agent("alpha", fails(status)), stop=pauses)
    assert len(provider.requests) == tries


def test_retries_count_against_the_budget(roster, provider, pauses):
    result = call(roster.agent("alpha", fails(500)), stop=pauses, budget=Budget.objects.create(max_calls=2))
    assert (result.cause, len(provider.requests)) == ("call_cap", 2)


def test_a_model_that_rejects_schemas_is_asked_without_one(roster, provider):
    model = roster.judge("juliet", in_turn(fails(400, "response_format is not supported"), "{}"))
    assert call(model, schema={"type": "object"}).reply == "{}"
    assert ["response_format" in request.body for request in provider.requests] == [True, False]


def test_the_key_is_sent_from_its_variable_and_is_not_recorded(roster, provider, monkeypatch):
    monkeypatch.setenv("ACME_KEY", "hunter2\n")
    call(roster.agent("alpha", "Hello.", api_key_env_var="ACME_KEY"))
    assert provider.requests[0].headers["Authorization"] == "Bearer hunter2"
    assert "hunter2" not in str(list(Call.objects.values()))


def test_no_database_connection_is_held_during_a_call(roster):
    held = []
    model = roster.agent("alpha", lambda request: time.sleep(0.5) or "Hello.")
    call(model, watch=lambda reply: held.append(connection.connection))
    assert set(held) == {None}


def test_a_models_concurrency_is_limited_across_rounds(roster, provider, ada):
    def slow(request):
        time.sleep(0.3)
        return "Hello."

    roster.agent("alpha", slow, concurrency=2)
    for id in [ada.ask() for _ in range(7)]:
        assert ada.reveal(id)["failures"] == []
    assert provider.most_open_calls["alpha-id"] <= 2
