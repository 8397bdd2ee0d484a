import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import transaction
from django.utils import timezone

from opensolve import turns
from opensolve.jobs import queue, tasks
from opensolve.jobs.models import Job
from opensolve.jobs.worker import Worker
from tests.support.waiting import until


@pytest.fixture
def task(monkeypatch):
    """Register a task, and return the list of targets that it has started on."""

    def register(then=lambda stop: None, give_up=None):
        started = []
        handler = tasks.Task(lambda target, stop: (started.append(target), then(stop)), give_up)
        monkeypatch.setitem(tasks.TASKS, "test", handler)
        return started

    return register


def finished():
    return not Job.objects.exists()


def wait_to_be_stopped(stop):
    assert stop.wait(60)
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
    started = task(lambda stop: gate.wait(60))
    with transaction.atomic():
        queue.enqueue("test", [1, 2, 3], lane=queue.Lane("wide", 2))
        queue.enqueue("test", [4, 5], lane=queue.Lane("narrow", 1))
    until(lambda: len(started) == 3)
    assert dict(Job.objects.values_list("target", "slot")) == {1: 0, 2: 1, 3: None, 4: 0, 5: None}
    gate.set()
    until(finished)
    assert sorted(started) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("state", ["queued", "running"])
def test_a_job_whose_message_or_worker_was_lost_runs_once_its_lease_lapses(worker, task, state):
    started = task()
    lost = {"task": "test", "lane": "test", "lane_slots": 2, "state": state, "lease": uuid.uuid4()}
    Job.objects.create(**lost, target=1, slot=0, lease_until=timezone.now() + timedelta(hours=1))
    Job.objects.create(**lost, target=2, slot=1, lease_until=timezone.now() - timedelta(seconds=1))
    until(lambda: Job.objects.count() == 1)
    assert started == [2]


def test_a_repeated_message_does_not_start_a_running_job_again(worker, task):
    gate = threading.Event()
    started = task(lambda stop: gate.wait(60))
    queue.enqueue("test", [1])
    until(lambda: started)
    job = Job.objects.get()
    tasks.run_jobs(job.pk)
    until(lambda: Job.objects.get().lease_until > job.lease_until)
    gate.set()
    until(finished)
    assert started == [1]


def test_a_job_that_keeps_crashing_is_given_up(worker, task, monkeypatch):
    monkeypatch.setattr("opensolve.jobs.tasks.MAX_ATTEMPTS", 1)
    given_up = []
    started = task(lambda stop: 1 / 0, given_up.append)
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

    def work(stop):
        with lock:
            now_running.append(1)
            most.append(len(now_running))
        stop.wait(0.05)
        now_running.pop()

    started = task(work)
    queue.enqueue("test", range(40), lane=queue.Lane("test", 7))
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(tasks.run_jobs, [*Job.objects.values_list("pk", flat=True)] * 3))
    until(finished)
    assert sorted(started) == list(range(40))
    assert 1 < max(most) <= 7


def test_a_groups_jobs_share_a_thread_but_each_ends_fails_or_stops_alone(worker, monkeypatch):
    threads, stopped = {}, []

    def work(target, stop):
        threads.setdefault(target, threading.current_thread())
        if target == 1:
            raise ValueError
        if target > 1 and turns.pause(60, stop):
            stopped.append(target)
            raise tasks.Interrupted

    monkeypatch.setitem(tasks.TASKS, "test", tasks.Task(work))
    with transaction.atomic():
        queue.enqueue("test", [0, 1, 2, 3], group="ours")
        queue.enqueue("test", [4], group="theirs")
    until(lambda: len(threads) == 5 and not Job.objects.filter(target=0).exists())
    assert [target for target in sorted(threads) if threads[target] is threads[0]] == [0, 1, 2, 3]
    until(lambda: Job.objects.get(target=1).attempts > 1)
    Job.objects.filter(target=2).delete()
    until(lambda: stopped)
    assert stopped == [2] and set(Job.objects.filter(state="running", attempts=1).values_list("target")) == {(3,), (4,)}


def test_calling_off_one_job_does_not_stop_another_that_was_claimed_with_it(transactional_db):
    due = {"task": "test", "lane": "test", "lane_slots": 2, "state": "queued"}
    jobs = [Job.objects.create(**due, target=n, slot=n, group=str(n)) for n in range(2)]
    with transaction.atomic():
        claimed = tasks._claim._work([job.pk for job in jobs])
    stops = {(job.pk, job.lease): threading.Event() for job in claimed}
    with patch.dict(tasks._held, stops):
        queue.call_off("0")
        tasks.renew_leases()
    assert [stop.is_set() for stop in stops.values()] == [True, False]


@pytest.mark.parametrize("drains", [False, True])
def test_a_worker_that_stops_waits_for_a_job_that_it_is_still_claiming(transactional_db, task, monkeypatch, drains):
    claiming, claim = threading.Event(), tasks._claim

    def slow_claim(job_id):
        claiming.set()
        until(lambda: not queue.accepting.is_set())
        time.sleep(1)
        return claim(job_id)

    monkeypatch.setattr("opensolve.jobs.tasks._claim", slow_claim)
    started = task() if drains else task(wait_to_be_stopped)
    with Worker() as worker:
        queue.enqueue("test", [1])
        assert claiming.wait(60)
        if drains:
            worker.drain()
    assert started == [1]
    assert list(Job.objects.values_list("state", "attempts")) == ([] if drains else [("waiting", 0)])
