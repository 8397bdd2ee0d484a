import threading
from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from agents.models import Call
from arena.models import Round
from opensolve.jobs.models import Heartbeat, Job
from tests.support.behaviours import fails, held
from tests.support.developers import Entrant
from tests.support.waiting import until

TOKEN = "5f0c1d7e9b3a48c6a2d4"


@pytest.fixture
def scrape(client, settings):
    """Each figure, under its name and its labels' values, in the order of the labels' names."""
    settings.METRICS_TOKEN = TOKEN

    def figures():
        text = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
        samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
        return {(s.name.removeprefix("opensolve_"), *map(s.labels.get, sorted(s.labels))): s.value for s in samples}

    return figures


def test_only_the_token_opens_them(root, client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = TOKEN
    for other in (client, root.api, root.browser):
        assert other.get("/metrics").status_code == 401
    assert client.get("/metrics", headers={"Authorization": "Bearer é"}).status_code == 401
    assert client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200


def test_they_follow_a_round_with_its_calls_and_spend(roster, ada, scrape):
    gate, odd_name = threading.Event(), 'de"lta\\'
    roster.agent("alpha", held(gate, "Merit ", "2."), input_price=1000, output_price=0, max_tokens=10)
    roster.agent("bravo", "Merit 1."), roster.agent(odd_name, fails(400)), roster.judge("juliet")
    id = ada.ask()
    until(lambda: scrape().get(("recent_calls", "alpha", "answer", "unfinished")))
    during = scrape()
    assert during["live_rounds", "answering"] == during["workers",] == during["check_passed", "worker"] == 1
    assert during["jobs", "running", "arena.answer"] >= 1 and during["live_round_age_seconds",] > 0
    gate.set()
    ada.wait(id)
    after = scrape()
    assert (after["live_rounds", "answering"], after["live_round_age_seconds",]) == (0, 0)
    assert (after["recent_rounds", "done"], after["recent_rounds", "failed"]) == (1, 0)
    assert {key[1:]: count for key, count in after.items() if key[0] == "recent_calls"} == {
        ("alpha", "answer", "ok"): 1,
        ("bravo", "answer", "ok"): 1,
        (odd_name, "answer", "bad_request"): 1,
        ("juliet", "ballot", "ok"): 2,
    }
    assert after["recent_call_seconds", "alpha", "answer"] == Call.objects.get(model__name="alpha").seconds
    assert after["spent_today", "", "site", "dollars"] == after["spent_today", "alpha", "model", "dollars"] == 0.1
    assert (after["spent_today", "juliet", "model", "tokens"], after["daily_cap", "", "site", "dollars"]) == (240, 100)

    an_hour_ago = timezone.now() - timedelta(hours=1)
    Round.objects.update(created_at=an_hour_ago), Call.objects.update(started_at=an_hour_ago)
    assert not any(figure for key, figure in scrape().items() if key[0].startswith("recent_"))


def test_they_show_a_dead_worker_and_the_queue_behind_it(db, scrape):
    now = timezone.now()
    Heartbeat.objects.create(worker="killed", seen_at=now - timedelta(seconds=16))
    for minutes, attempts in ((-10, 0), (-1, 3), (60, 0)):
        due = now + timedelta(minutes=minutes)
        Job.objects.create(task="test", target=0, lane="test", lane_slots=1, run_after=due, attempts=attempts)
    figures = scrape()
    assert figures["workers",] == figures["check_passed", "worker"] == 0
    assert (figures["jobs", "waiting", "test"], figures["jobs_retried", "test"]) == (2, 1)
    assert 600 <= figures["job_wait_seconds", "test"] < 3600


def test_developers_agents_share_one_label(roster, ada, bob, scrape):
    roster.usual()
    Entrant.external(bob).approved().play(ada, "Merit 9.")
    figures = scrape()
    assert figures["recent_calls", "(developers)", "answer", "ok"] == 1
    assert "helper" not in str(figures)
