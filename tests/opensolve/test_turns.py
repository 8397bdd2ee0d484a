import contextvars
import threading
import time
from concurrent.futures import Future
from functools import partial

import pytest

from opensolve import turns
from opensolve.turns import NEVER


class Step(list):
    """It remembers the items of each run, and gives them back."""

    __hash__ = object.__hash__

    def __call__(self, items):
        self.append(items)
        return items


def test_those_who_reach_a_step_together_share_it_and_stay_in_the_callers_thread():
    steps, threads = Step(), set()

    def work(number):
        assert turns.together(steps, number) == number
        threads.add(threading.get_ident())

    turns.take(partial(work, number) for number in range(3))
    assert (steps, threads) == ([[0, 1, 2]], {threading.get_ident()})


def test_one_who_is_a_step_behind_catches_up():
    early, late = Step(), Step()

    def behind():
        turns.together(early, "behind")
        turns.together(late, "behind")

    turns.take([partial(turns.together, late, "ahead"), behind])
    assert (early, late) == ([["behind"]], [["ahead", "behind"]])


@pytest.mark.parametrize("how", ["result", "wait", "pause"])
def test_nobody_is_held_up_by_one_who_waits(how):
    future, stop, steps = Future(), threading.Event(), Step()
    waits = {
        "result": partial(turns.result, future),
        "wait": partial(turns.wait, future, 600),
        "pause": partial(turns.pause, 600, stop),
    }

    def quick():
        turns.together(steps, "quick")
        threading.Timer(0.05, lambda: (future.set_result(True), stop.set())).start()

    turns.take([lambda: turns.together(steps, waits[how]()), quick])
    assert steps == [["quick"], [True]]


@pytest.mark.parametrize("run", [lambda work: work(), lambda work: turns.take([work])], ids=["alone", "in turns"])
def test_a_wait_for_what_never_comes_ends_in_time(run):
    seen = []
    run(lambda: seen.extend([turns.wait(Future(), 0.01), turns.pause(0.01, NEVER), turns.pause(0, NEVER)]))
    assert seen == [False] * 3


def test_those_who_poll_slowly_do_not_keep_the_others_from_their_steps():
    step, polls = Step(), []

    def poll():
        while not step and len(polls) < 100:
            polls.append(time.sleep(0.005))
            turns.pause(0.001)

    turns.take([poll, poll, partial(turns.together, step, "awaited")])
    assert len(polls) == 2


def test_a_fault_is_raised_once_the_others_have_ended():
    ended = []
    with pytest.raises(ZeroDivisionError):
        turns.take([lambda: 1 / 0, lambda: ended.append(turns.pause(0.01, NEVER))])
    assert ended == [False]


def test_a_steps_fault_is_raised_where_each_of_its_callers_waits():
    caught = Step()

    def step(numbers):
        raise ValueError(numbers)

    def work(number):
        with pytest.raises(ValueError, match=r"\[0, 1\]"):
            turns.together(step, number)
        turns.together(caught, number)

    turns.take(partial(work, number) for number in range(2))
    assert caught == [[0, 1]]


def test_each_keeps_its_own_context_and_a_step_has_that_of_the_first():
    name, seen = contextvars.ContextVar("name"), []

    def step(items):
        seen.append(("step", name.get()))
        return items

    def work(own):
        name.set(own)
        turns.together(step, own)
        seen.append((own, name.get()))

    turns.take(partial(work, own) for own in "ab")
    assert seen == [("step", "a"), ("a", "a"), ("b", "b")]


def test_what_is_left_for_later_comes_after_the_rest_but_before_the_end():
    order = []

    def work():
        turns.later(0.2, partial(order.append, "later"))
        order.append("work")

    turns.take([work])
    assert order == ["work", "later"]
    order.clear()
    work()
    assert order == ["later", "work"]


def test_the_thread_tidies_up_before_it_waits():
    future = Future()
    turns.take([partial(turns.wait, future, 60)], when_idle=lambda: future.done() or future.set_result(None))
    assert future.done()
