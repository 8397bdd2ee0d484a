"""A short run of `python -m benchmarks.faults`, with more slack, since the machine may be busy."""

import shutil

import pytest

from tests.support.needs import need
from tests.support.ordeal import Ordeal
from tests.support.services import find_pg_ctl

pytestmark = pytest.mark.slow


def check(report, rounds):
    assert report.faults == []
    assert report.outcomes.total() == rounds
    assert set(report.calls) == {"good", "429", "500", "cut", "junk"}


def test_no_work_is_lost_or_doubled_when_each_part_of_a_production_site_crashes(tmp_path):
    need(find_pg_ctl() and shutil.which("redis-server"), "needs PostgreSQL's and Redis's programs")
    report = Ordeal(tmp_path, production=True, slack_seconds=10).run(rounds=12, at_once=4)
    assert report.crashes == ["a worker", "Redis", "PostgreSQL", "the site"]
    check(report, 12)


def test_no_work_is_lost_or_doubled_when_the_embedded_process_is_killed(tmp_path):
    check(Ordeal(tmp_path, production=False, slack_seconds=10).run(rounds=6, at_once=3), 6)
