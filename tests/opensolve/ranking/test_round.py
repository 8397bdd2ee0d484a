from itertools import pairwise, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opensolve.ranking.round import Verdict, rank_answers


def duel(judge, winner, loser, weight=1.0):
    return [Verdict(judge, winner, loser, 1.0, weight), Verdict(judge, loser, winner, 0.0, weight)]


def always(judge, answers, score):
    return [Verdict(judge, a, b, score) for a, b in permutations(answers, 2)]


def consistent(judge, order):
    return [Verdict(judge, a, b, float(order.index(a) < order.index(b))) for a, b in permutations(order, 2)]


ballots = st.lists(
    st.builds(Verdict, st.integers(0, 2), st.integers(0, 3), st.integers(0, 3), st.sampled_from([0, 0.5, 1, 0.97])),
    max_size=20,
)


@settings(max_examples=30, deadline=None)
@given(ballots, st.randoms())
def test_the_order_of_ballots_changes_no_figure(verdicts, random):
    shuffled = random.sample(verdicts, len(verdicts))
    assert rank_answers([3, 1, 0, 2], shuffled) == rank_answers([0, 1, 2, 3], verdicts)


@settings(max_examples=30, deadline=None)
@given(ballots, st.permutations([70, 5, 912, 33]))
def test_other_ids_give_the_same_scores(verdicts, ids):
    renamed = [Verdict(9 - v.judge, ids[v.first], ids[v.second], v.score) for v in verdicts]
    expected = {ids[place.answer]: place.score for place in rank_answers(range(4), verdicts)}
    assert {place.answer: place.score for place in rank_answers(ids, renamed)} == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("score", [1.0, 0.999])
def test_a_judge_that_always_picks_the_first_decides_nothing(score):
    places = rank_answers([1, 2, 3], always(0, [1, 2, 3], score))
    assert [(place.rank, place.score) for place in places] == [(1, 1000)] * 3
    assert max(place.p_best for place in places) < 0.4


@pytest.mark.parametrize("order", [[2, 1], [3, 1, 2], [4, 2, 5, 1, 3]])
def test_a_judge_that_always_picks_the_first_leaves_good_judges_their_winner(order):
    leader = rank_answers(order, consistent(1, order) + consistent(2, order) + always(0, order, 1.0))[0]
    assert leader.answer == order[0]
    assert leader.p_best >= 0.75


def test_a_cycle_is_too_close():
    places = rank_answers([1, 2, 3], duel(0, 1, 2) + duel(0, 2, 3) + duel(0, 3, 1))
    assert [place.rank for place in places] == [1, 1, 1]
    assert max(place.p_best for place in places) < 0.4


def test_one_judge_repeating_itself_counts_for_less_than_several_agreeing():
    several = [verdict for judge in range(4) for verdict in duel(judge, 1, 2)]
    assert rank_answers([1, 2], duel(0, 1, 2) * 4)[0].p_best < rank_answers([1, 2], several)[0].p_best


def test_probabilities_are_read_through_a_strong_position_bias():
    leader = rank_answers([1, 2], [Verdict(0, 1, 2, 0.99), Verdict(0, 2, 1, 0.9995)], prior={1: 20})[0]
    assert leader.answer == 2
    assert leader.p_best > 0.55


def test_a_heavier_judge_prevails():
    assert rank_answers([1, 2], duel(0, 1, 2, weight=0.2) + duel(1, 2, 1))[0].answer == 2


@pytest.mark.parametrize("judges", [0, 1, 3])
def test_the_prior_orders_tied_answers_but_never_makes_a_winner(judges):
    ties = [verdict for judge in range(judges) for verdict in always(judge, [1, 2], 0.5)]
    leader = rank_answers([1, 2], ties, prior={1: -5000, 2: 5000})[0]
    assert leader.answer == 2
    assert leader.p_best < 0.75


def test_one_duel_overturns_the_strongest_prior():
    assert rank_answers([1, 2], duel(0, 1, 2), prior={1: -5000, 2: 5000})[0].answer == 1


def test_an_unjudged_answer_has_the_widest_interval():
    places = rank_answers([1, 2, 3, 4], consistent(0, [1, 2, 3]))
    assert max(places, key=lambda place: place.high - place.low).answer == 4


def test_groups_that_never_met_have_no_winner():
    first, second, *_ = rank_answers([1, 2, 3, 4], duel(0, 1, 2) + duel(0, 3, 4))
    assert first.rank == second.rank == 1
    assert first.p_best < 0.55


@settings(max_examples=100, deadline=None)
@given(ballots, st.dictionaries(st.integers(0, 4), st.floats(-500, 500)))
def test_scores_chances_and_ranks_all_tell_the_same_order(verdicts, prior):
    places = rank_answers(range(5), verdicts, prior)
    for above, below in pairwise(places):
        assert above.score >= below.score and above.p_best >= below.p_best and above.rank <= below.rank
    assert sum(place.p_best for place in places) == pytest.approx(1)
    assert (places[0].p_best >= 0.75) == (places[1].rank > 1)


@settings(max_examples=50, deadline=None)
@given(ballots)
def test_symmetric_evidence_gives_exactly_equal_chances(verdicts):
    twin = [1, 0, 2, 3]
    mirrored = [Verdict(v.judge, twin[v.first], twin[v.second], v.score) for v in verdicts if v.score != 0.97]
    both = [v for v in verdicts if v.score != 0.97] + mirrored
    chances = {place.answer: place.p_best for place in rank_answers(range(4), both)}
    assert chances[0] == chances[1]
