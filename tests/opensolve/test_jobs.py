import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from opensolve.jobs import queue, tasks
from opensolve.jobs.broker import app
from opensolve.jobs.models import LEASE, Job
from opensolve.jobs.worker import Worker
from tests.support.arena import settle
from tests.support.waiting import until

handling = {}
tasks.task("test", give_up=lambda target: handling["give_up"](target))(lambda work: handling["run"](work))


def deliver_message(*ids):
    app.tasks["test"](*ids)


@pytest.fixture
def task():
    """Register a task, and return the list of targets that it has started on."""

    def register(then=lambda work: None, give_up=None):
        started = []
        handling.update(run=lambda work: (started.extend(work.targets), then(work)), give_up=give_up)
        return started

    return register


def finished():
    return not Job.objects.exists()


def wait_to_be_stopped(work):
    assert work.stop.wait(60)
    raise tasks.Interrupted


def test_a_job_is_stored_or_lost_with_its_transaction(worker, task):
    started = task()
    with transaction.atomic():
        queue.enqueue("test", [1])
        transaction.set_rollback(True)
    queue.enqueue("test", [2])
    until(finished)
    assert started == [2]


def test_lanes_that_are_filled_in_one_transaction_each_keep_to_their_own_slots(worker, task):
    gate = threading.Event()
    started = task(lambda work: gate.wait(60))
    with transaction.atomic():
        queue.enqueue("test", [1, 2, 3], lane=queue.Lane("wide", 2))
        queue.enqueue("test", [4, 5], lane=queue.Lane("narrow", 1))
    until(lambda: len(started) == 3)
    assert set(Job.objects.filter(state="waiting").values_list("target", flat=True)) == {3, 5}
    gate.set()
    until(finished)
    assert sorted(started) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("state", ["queued", "running"])
def test_a_job_whose_message_or_worker_was_lost_runs_once_its_lease_lapses(worker, task, state):
    started = task()
    lost = {"task": "test", "lane": "test", "lane_slots": 2, "state": state, "lease": uuid.uuid4()}
    Job.objects.create(**lost, target=1, lease_until=timezone.now() + timedelta(hours=1))
    Job.objects.create(**lost, target=2, lease_until=timezone.now() - timedelta(seconds=1))
    until(lambda: Job.objects.count() == 1)
    assert started == [2]


def test_a_repeated_message_does_not_start_a_running_job_again(worker, task):
    gate = threading.Event()
    started = task(lambda work: gate.wait(60))
    queue.enqueue("test", [1])
    until(lambda: started)
    job = Job.objects.get()
    deliver_message(job.pk)
    until(lambda: Job.objects.get().lease_until > job.lease_until)
    gate.set()
    until(finished)
    assert started == [1]


def test_a_job_that_keeps_crashing_is_given_up(worker, task, monkeypatch):
    monkeypatch.setattr("opensolve.jobs.tasks.MAX_ATTEMPTS", 1)
    given_up = []
    started = task(lambda work: 1 / 0, given_up.append)
    queue.enqueue("test", [1])
    until(finished)
    assert (started, given_up) == ([1], [1])


def test_a_worker_that_stops_hands_its_jobs_to_the_next(transactional_db, task):
    started = task(wait_to_be_stopped)
    with Worker():
        queue.enqueue("test", [1])
        until(lambda: started)
    assert Job.objects.values_list("state", "attempts").get() == ("waiting", 0)
    started = task()
    with Worker():
        until(finished)
    assert started == [1]


def test_messages_that_arrive_together_start_each_job_once_and_never_overfill_a_lane(worker, task):
    lock, now_running, most = threading.Lock(), [], []

    def run(work):
        with lock:
            now_running.append(1)
            most.append(len(now_running))
        work.stop.wait(0.05)
        now_running.pop()

    started = task(run)
    queue.enqueue("test", range(40), lane=queue.Lane("test", 7))
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(deliver_message, [*Job.objects.values_list("pk", flat=True)] * 3))
    until(finished)
    assert sorted(started) == list(range(40))
    assert 1 < max(most) <= 7


def test_jobs_that_go_together_share_a_run_and_free_their_slots_one_by_one(worker, task):
    runs, gate = [], threading.Event()

    def run(work):
        runs.append(work.targets)
        if work.targets == [1, 2]:
            with transaction.atomic():
                work.finish([1])
            gate.wait(60)

    task(run)
    queue.enqueue("test", [1, 2, 3], lane=queue.Lane("test", 2), group="ours", together=True)
    until(lambda: list(Job.objects.values_list("target", flat=True)) == [2])
    gate.set()
    until(finished)
    assert runs == [[1, 2], [3]]


def test_a_job_that_always_crashes_takes_none_of_its_group_with_it(worker, task, monkeypatch):
    monkeypatch.setattr(tasks, "MAX_ATTEMPTS", 2)
    given_up = []
    task(lambda work: [1 / target for target in work.targets], given_up.append)
    queue.enqueue("test", [0, 1, 2], group="ours", together=True)
    settle()
    assert given_up == [0]


def test_cancelling_a_group_stops_its_task_and_no_other(worker, task):
    running = {}
    task(lambda work: (running.update({work.target: work}), wait_to_be_stopped(work)))
    for target in 1, 2:
        queue.enqueue("test", [target], group=str(target))
    until(lambda: len(running) == 2)
    queue.cancel_group("1")
    assert running[1].stop.wait(60) and not running[2].stop.is_set()


def test_people_go_before_background_work_and_older_work_before_newer(worker, task):
    started, lane, now = task(), queue.Lane("test", 1), timezone.now()
    with transaction.atomic():
        for target, background, minutes_ago in (4, True, 8), (2, False, 1), (3, True, 9), (1, False, 2):
            priority = queue.Priority(background, now - timedelta(minutes=minutes_ago))
            queue.enqueue("test", [target], lane=lane, priority=priority)
    until(finished)
    assert started == [1, 2, 3, 4]


def test_background_work_leaves_half_of_a_lane_free_for_people(worker, task):
    started, lane = task(wait_to_be_stopped), queue.Lane("test", 4)
    queue.enqueue("test", range(10), lane=lane, priority=queue.BACKGROUND)
    queue.sweep()
    queue.enqueue("test", [20, 21], lane=lane)
    until(lambda: len(started) == 4)
    assert sorted(started) == [0, 1, 20, 21]


@pytest.mark.parametrize("drains", [False, True])
def test_a_worker_that_stops_waits_for_a_job_that_it_is_still_claiming(transactional_db, task, monkeypatch, drains):
    claiming, claim = threading.Event(), tasks._claim

    def slow_claim(*arguments):
        claiming.set()
        until(lambda: not queue.accepting.is_set())
        time.sleep(0.2)
        return claim(*arguments)

    monkeypatch.setattr("opensolve.jobs.tasks._claim", slow_claim)
    started = task() if drains else task(wait_to_be_stopped)
    with Worker() as worker:
        queue.enqueue("test", [1])
        assert claiming.wait(60)
        if drains:
            worker.drain()
    assert started == [1]
    assert list(Job.objects.values_list("state", "attempts")) == ([] if drains else [("waiting", 0)])


def test_a_worker_that_was_cut_off_gives_the_others_time_to_renew_their_leases(worker, task):
    started = task()
    worker._last_beat -= 100 * LEASE
    until(lambda: not worker._may_expire_leases())
    worker._expire_from += timedelta(hours=1)
    lapsed = {"state": "running", "lease": uuid.uuid4(), "lease_until": timezone.now() - LEASE}
    Job.objects.create(task="test", target=1, lane="test", lane_slots=1, **lapsed)
    queue.enqueue("test", [2], run_after=timezone.now() + timedelta(seconds=0.3))
    until(lambda: started)
    assert started == [2]
    worker._expire_from = timezone.now()
    until(lambda: started == [2, 1])
