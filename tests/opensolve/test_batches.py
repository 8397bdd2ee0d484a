import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection, transaction

from opensolve import turns
from opensolve.accounts import keys
from opensolve.accounts.models import ApiKey, User
from opensolve.batches import Batched
from tests.support.batches import in_one_batch
from tests.support.waiting import until

pytestmark = pytest.mark.django_db(transaction=True)


def test_those_who_arrive_during_a_batch_share_the_next_and_each_gets_its_own_result():
    ran, gate = [], threading.Event()

    @Batched
    def double(numbers):
        ran.append(sorted(numbers))
        gate.wait(60)
        return [2 * number for number in numbers]

    with ThreadPoolExecutor(5) as pool:
        first = pool.submit(double, 0)
        until(lambda: ran)
        others = pool.map(double, range(1, 5))
        until(lambda: len(double._waiting) == 4)
        gate.set()
    assert ([first.result(), *others], ran) == ([0, 2, 4, 6, 8], [[0], [1, 2, 3, 4]])


def test_those_who_take_turns_arrive_as_one_batch_in_which_a_fault_is_still_ones_own():
    tried, results = [], []
    invert = Batched(lambda numbers: tried.append(numbers) or [1 / number for number in numbers])
    with pytest.raises(ZeroDivisionError):
        turns.take(lambda number=number: results.append(invert(number)) for number in (1, 0, 2))
    assert (tried, results) == ([[1, 0, 2], [1], [0], [2]], [1, 0.5])


@pytest.mark.parametrize("numbers", [(0, 1, 2), (1, 0, 2), (0,)])
def test_a_fault_reaches_only_the_caller_that_it_belongs_to(numbers):
    tried = []
    invert = Batched(lambda numbers: tried.append(numbers) or [1 / number for number in numbers])
    futures = in_one_batch(invert, *(partial(invert, number) for number in numbers))
    for number, future in zip(numbers, futures, strict=True):
        assert future.result() == 1 / number if number else isinstance(future.exception(), ZeroDivisionError)
    assert tried.count([0]) == 1 and invert(4) == 0.25


def test_nobody_waits_for_a_batch_with_a_database_connection():
    same = Batched(list)

    def call():
        connection.ensure_connection()
        same(1)
        return connection.connection

    assert [future.result() for future in in_one_batch(same, call, call)] == [None, None]


def test_a_caller_in_a_transaction_works_alone():
    count = Batched(lambda items: [User.objects.count()] * len(items))

    def call():
        with transaction.atomic():
            User.objects.create(username="ada")
            seen = count(None)
        connection.close()
        return seen

    with ThreadPoolExecutor(1) as pool, count._running:
        assert pool.submit(call).result(60) == 1


def test_keys_that_are_looked_up_together_each_find_their_own_user():
    ada, bob, eve = (User.objects.create(username=name, is_active=name != "eve") for name in ("ada", "bob", "eve"))
    given = [keys.issue_key(bob), "osk_wrong", *[keys.issue_key(ada)] * 2, keys.issue_key(eve)]
    found = [each.result() for each in in_one_batch(keys._find, *(partial(keys.user_with_key, key) for key in given))]
    assert found == [bob, None, ada, ada, None] and found[2] is not found[3]
    assert {key.user for key in ApiKey.objects.exclude(last_used_at=None)} == {ada, bob}
