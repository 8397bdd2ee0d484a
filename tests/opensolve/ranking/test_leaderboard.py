import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from opensolve.ranking import VoteError, Votes, fit_leaderboard, measure_style
from opensolve.ranking.design import Design
from opensolve.ranking.logistic import ELO_PER_LOGIT, sigmoid
from opensolve.ranking.posterior import round_objective


def votes_of(rows, **options):
    return Votes.from_names(*zip(*rows, strict=True), **options)


def wins(winner, loser, times):
    return [(winner, loser, "model_a")] * times


def scores(board):
    return {standing.model: standing.score for standing in board.standings}


def figures(board):
    return np.array([(s.score, s.low, s.high) for s in sorted(board.standings, key=lambda s: s.model)])


def simulated(strength, total=3000, advantage=0.0):
    random, count = np.random.default_rng(0), len(strength)
    a = np.arange(total) % count
    b = (a + random.integers(1, count, total)) % count
    score = random.random(total) < sigmoid(np.take(strength, a) - np.take(strength, b) + advantage)
    return Votes(list("ABCDEF"[:count]), a, b, score.astype(float))


rows = st.lists(
    st.tuples(st.sampled_from("ABC"), st.sampled_from("BCDE"), st.sampled_from(["model_a", "model_b", "tie"])),
    min_size=1,
    max_size=25,
)


@pytest.mark.parametrize("fit", ["leaderboard", "round"])
def test_derivatives_match_numerical_ones(fit):
    random = np.random.default_rng(0)
    played, point = 1 + random.random(30), random.normal(size=6)
    won = played * random.random(30)
    if fit == "round":
        objective = round_objective(random.normal(size=(30, 6)), won, played, random.normal(size=6), random.random(6))
    else:
        objective = Design(4, *random.integers(4, size=(2, 30)), random.normal(size=(2, 30))).objective(
            won, played, np.eye(6)
        )
    _, gradient, hessian = objective(point)
    assert gradient == pytest.approx(approx_fprime(point, lambda x: objective(x)[0]), abs=1e-4)
    assert hessian == pytest.approx(approx_fprime(point, lambda x: objective(x)[1]), abs=1e-4)


def test_scores_agree_with_choix():
    import choix  # here, because it is slow to import and every process collects this file

    votes = simulated([1, 0.5, 0, -0.2, -1], 500)
    pairs = [(a, b) if s else (b, a) for a, b, s in zip(votes.model_a, votes.model_b, votes.score, strict=True)]
    expected = 1000 + ELO_PER_LOGIT * choix.ilsr_pairwise(5, pairs)
    assert figures(fit_leaderboard(votes, prior=False))[:, 0] == pytest.approx(expected, abs=1e-3)


@settings(max_examples=30, deadline=None)
@given(rows, st.randoms())
def test_neither_order_nor_names_change_a_score(rows, random):
    name = dict(zip("ABCDE", random.sample("vwxyz", 5), strict=True))
    changed = [(name[a], name[b], winner) for a, b, winner in random.sample(rows, len(rows))]
    expected = {name[model]: score for model, score in scores(fit_leaderboard(votes_of(rows))).items()}
    assert scores(fit_leaderboard(votes_of(changed))) == pytest.approx(expected, abs=1e-3)


def test_counting_weighting_and_clustering_agree_where_they_should():
    votes = simulated([0.5, 0, -0.5])
    votes.score[::7] = 0.5
    for same in (replace(votes, weight=np.ones(3000)), replace(votes, question=np.arange(3000) * 10**12)):
        assert figures(fit_leaderboard(same)) == pytest.approx(figures(fit_leaderboard(votes)), abs=0.01)


def test_repeating_a_question_does_not_narrow_the_intervals():
    once = simulated([0.5, 0, -0.5], 300)
    index = np.repeat(np.arange(300), 10)
    repeated = Votes(once.models, once.model_a[index], once.model_b[index], once.score[index], question=index)
    assert figures(fit_leaderboard(repeated)) == pytest.approx(figures(fit_leaderboard(once)), abs=1)


def test_a_weight_counts_like_repeated_votes():
    weighted = votes_of(wins("A", "B", 1) + wins("B", "A", 1) + wins("C", "A", 1), weight=[3, 1, 0])
    repeated = votes_of(wins("A", "B", 3) + wins("B", "A", 1))
    assert scores(fit_leaderboard(weighted)) == pytest.approx(scores(fit_leaderboard(repeated)))


def test_five_wins_each_are_equal_in_either_order():
    rows = wins("A", "B", 5) + wins("B", "A", 5)
    for order in (rows, rows[::-1]):
        assert scores(fit_leaderboard(votes_of(order))) == {"A": 1000, "B": 1000}


@pytest.mark.parametrize(
    "rows",
    [
        wins("A", "B", 6) + wins("B", "A", 5),
        wins("A", "B", 1) + wins("B", "C", 1) + wins("C", "A", 1),
        [("A", "B", "tie"), ("A", "B", "both_bad")],
    ],
)
def test_close_records_share_a_rank(rows):
    standings = fit_leaderboard(votes_of(rows)).standings
    assert {(s.rank, s.worst_rank) for s in standings} == {(1, len(standings))}
    assert all(s.high - s.low > 100 for s in standings)


def test_three_wins_to_none_is_finite_and_provisional():
    leader = fit_leaderboard(votes_of(wins("A", "B", 3))).standings[0]
    assert (leader.model, leader.provisional) == ("A", True)
    assert leader.low < 1000 < leader.score < 1300


def test_without_the_prior_an_unbeaten_model_is_named():
    with pytest.raises(VoteError, match="'C' won every vote"):
        fit_leaderboard(votes_of([("A", "B", "tie"), *wins("C", "A", 2)]), prior=False)


def test_a_strong_model_that_mostly_met_the_champion_finds_its_place():
    rows = wins("champion", "strong", 60) + wins("strong", "champion", 40) + wins("champion", "middle", 18)
    rows += wins("middle", "champion", 2) + wins("middle", "weak", 80) + wins("weak", "middle", 20)
    assert list(scores(fit_leaderboard(votes_of(rows)))) == ["champion", "strong", "middle", "weak"]


@pytest.mark.parametrize("prior", [True, False])
def test_groups_that_never_met_are_ranked_apart(prior):
    rows = wins("A", "B", 90) + wins("B", "A", 10) + wins("C", "D", 80) + wins("D", "C", 20)
    board = fit_leaderboard(votes_of(rows), prior=prior)
    assert [(s.model, s.group, s.rank) for s in board.standings] == [("A", 1, 1), ("B", 1, 2), ("C", 2, 1), ("D", 2, 2)]
    assert board.wins[:2, :3].tolist() == [[0, 90, 0], [10, 0, 0]]


def test_a_model_without_votes_is_left_out():
    votes = Votes(["idle", "A", "B"], np.array([1], dtype=np.uint8), np.array([2], dtype=np.uint8), np.array([0.5]))
    assert scores(fit_leaderboard(votes)) == {"A": 1000, "B": 1000}


def test_style_control_closes_the_gap_that_length_opened():
    a, style = np.arange(6000) % 2, np.zeros((2, 6000, 4), dtype=np.int32)
    style[:, :, 0] = np.random.default_rng(1).integers(50, 300, (2, 6000)) * (2 - np.array([a, 1 - a]))
    first, second = style[:, :, 0]
    votes = simulated([0, 0], 6000, advantage=2 * (first - second) / (first + second))
    votes = replace(votes, style_a=style[0], style_b=style[1], question=np.arange(6000) // 2)
    controlled = fit_leaderboard(votes, controlled=True)
    assert scores(fit_leaderboard(votes))["A"] > 1040
    assert scores(controlled)["A"] == pytest.approx(1000, abs=10)
    assert controlled.effects["length"].low > 0


def test_position_and_own_lab_effects_are_recovered():
    own_lab = np.random.default_rng(1).integers(-1, 2, 9000)
    votes = replace(simulated([0.5, 0, -0.5], 9000, advantage=0.4 + 0.8 * own_lab), own_lab=own_lab)
    effects = {name: e.points / ELO_PER_LOGIT for name, e in fit_leaderboard(votes, controlled=True).effects.items()}
    assert effects == pytest.approx({"position": 0.4, "own_lab": 0.8}, abs=0.08)


@pytest.mark.parametrize(
    "change", [{"model_a": np.array([-1])}, {"score": np.array([np.nan])}, {"weight": np.ones(2)}, {"models": "AA"}]
)
def test_malformed_arrays_are_refused(change):
    with pytest.raises(VoteError):
        fit_leaderboard(replace(votes_of(wins("A", "B", 1)), **change))


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("# Two words\n\n- **one** item\n2. other\n* * *", (6, 1, 2, 1)),
        ("```\n# note\n- a **b** c\n```\n`**d**`", (5, 0, 0, 0)),
        ("巴黎是法国的首都。", (4, 0, 0, 0)),
    ],
)
def test_style_counts_markup_outside_code_and_chinese_by_characters(text, counts):
    assert measure_style(text) == counts


def test_importing_the_library_loads_nothing_heavy():
    code = "import sys, opensolve.ranking; print({'django', 'pyarrow', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_taking_questions_in_batches_changes_no_interval(monkeypatch):
    votes = replace(simulated([0.5, 0, -0.5]), question=np.arange(3000) // 7)
    whole = figures(fit_leaderboard(votes, controlled=True))
    monkeypatch.setattr("opensolve.ranking.strengths.BATCH_VOTES", 400)
    assert figures(fit_leaderboard(votes, controlled=True)) == pytest.approx(whole)
