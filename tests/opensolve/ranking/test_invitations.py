from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opensolve.ranking.invitations import Record, invite


def record(score, provisional=False):
    return Record(score, score - 20, score + 20, provisional)


ESTABLISHED = {agent: record(1500 - 50 * agent) for agent in range(20)}
NEWCOMERS = {100: None, 101: None, 102: record(400, provisional=True), 103: record(2000, provisional=True)}


@given(
    st.dictionaries(st.integers(), st.none() | st.builds(record, st.floats(0, 2000), st.booleans())),
    st.integers(0, 12),
    st.integers(),
)
def test_every_seat_is_filled_once_whatever_the_order_of_the_records(records, seats, seed):
    invited = invite(records, seats, Random(seed))
    assert len(invited) == len(records.keys() & invited) == min(seats, len(records))
    assert invite(dict(reversed(records.items())), seats, Random(seed)) == invited


@pytest.mark.parametrize(("seats", "kept"), [(2, 1), (5, 1), (10, 2), (15, 3)])
def test_a_fifth_of_the_seats_and_at_least_one_go_to_newcomers(seats, kept):
    assert len(NEWCOMERS.keys() & invite(ESTABLISHED | NEWCOMERS, seats, Random(0))) == kept


def test_good_records_come_first_and_nobody_is_locked_out():
    random = Random(0)
    times = Counter(agent for _ in range(500) for agent in invite(ESTABLISHED | NEWCOMERS, 10, random))
    assert times[0] == 500
    assert 10 < times[19] < 60
    assert all(200 < times[agent] < 300 for agent in NEWCOMERS)
