"""The rules for pairs and labels, on records that are written by hand."""

import pytest

from datasets.exports.formats import Layout

pytestmark = pytest.mark.inline_jobs

SCORES = {"model_a": 1, "model_b": 0, "tie": 0.5, "both_bad": 0.5}


def one(first, second, winner, judge="j", **fields):
    verdict = {"label_source": "jury", "label_a": first, "label_b": second, "winner": winner, "judge": judge}
    return [verdict | {"score": SCORES[winner], "weight": 1, "judge_flagged": False} | fields]


def wins(winner, loser, judge="j", **fields):
    return one(winner, loser, "model_a", judge, **fields) + one(loser, winner, "model_b", judge, **fields)


def says(word, judge, **fields):
    return one("x", "y", word, judge, **fields) + one("y", "x", word, judge, **fields)


def votes(*cast):
    return [verdict for vote in cast for verdict in one(*vote, label_source="community")]


def rows(format, verdicts, *, labels="jury", outcome="winner", scores=(3, 2, 1, 0), **best):
    answers = [{"label": name, "model": name, "text": name, "flagged": False, "truncated": False} for name in "xyzw"]
    answers[0] |= best
    ranking = [
        {"label": name, "score": score, "rank": 1 + sum(other > score for other in scores)}
        for name, score in zip("xyzw", scores, strict=True)
    ]
    record = {"about": {}, "messages": [{"role": "user", "content": "?"}], "outcome": outcome}
    return list(Layout(format, labels).rows(record | {"answers": answers, "ranking": ranking, "verdicts": verdicts}))


@pytest.mark.parametrize(
    ("verdicts", "margin"),
    [
        (wins("x", "y"), 1),
        (wins("x", "y") + wins("x", "y", "k") + wins("y", "x", "l"), 1 / 3),
        (wins("x", "y") + says("model_a", "first", weight=0.25), 0.8),
        (wins("x", "y") + wins("y", "x", "longer", judge_flagged=True), 1),
        (wins("x", "y") + wins("y", "x", "voided", weight=0), 1),
        (one("x", "y", "model_a", score=0.9) + one("y", "x", "model_b", score=0.3), 0.6),
        (one("x", "y", "model_a", score=0.55) + one("y", "x", "model_b", score=0.45), None),
        (one("x", "y", "model_a"), None),
        (one("x", "y", "model_a") + one("y", "x", "model_b", "k"), None),
        (one("x", "y", "model_a") + one("y", "x", "tie"), None),
        (wins("x", "y") + wins("y", "x", "k"), None),
        (wins("x", "y") + says("tie", "k"), None),
        (wins("x", "y") + says("both_bad", "k"), None),
        (wins("y", "x"), None),  # against the round's ranking
        (votes(("x", "y", "model_a")), None),
    ],
)
def test_a_jurys_pair(verdicts, margin):
    expected = [("x", "y", pytest.approx(margin))] if margin else []
    assert [(row["chosen"], row["rejected"], row["margin"]) for row in rows("dpo", verdicts)] == expected


@pytest.mark.parametrize(
    ("cast", "chosen"),
    [
        ([("x", "y", "model_b")], ["y"]),
        ([("x", "y", "model_b"), ("y", "x", "model_a")], ["y"]),
        ([("x", "y", "model_a")] * 3 + [("y", "x", "model_a")], []),
        ([("x", "y", "model_a"), ("x", "y", "both_bad")], []),
        ([("x", "y", "tie")], []),
    ],
)
def test_peoples_pair(cast, chosen):
    assert [row["chosen"] for row in rows("dpo", votes(*cast), labels="community")] == chosen


def test_a_cycle_gives_no_pairs():
    assert rows("dpo", wins("x", "y") + wins("y", "z") + wins("z", "x"), scores=(1, 1, 1, 0)) == []


@pytest.mark.parametrize("best", [{"flagged": True}, {"text": "y"}])
def test_an_answer_that_forges_a_verdict_or_equals_its_rival_is_never_chosen(best):
    assert rows("dpo", wins("x", "y"), **best) == []


def test_only_a_leader_is_good_and_only_an_answer_that_never_won_is_bad():
    labelled = rows("kto", wins("x", "y") + wins("z", "w"))
    assert {row["completion"]: row["label"] for row in labelled} == {"x": True, "y": False, "w": False}


@pytest.mark.parametrize("labels", ["jury", "community"])
def test_an_all_weak_round_has_no_good_answer(labels):
    verdicts = wins("x", "y") + votes(*(("x", other, "model_a") for other in "yzw"))
    assert len(rows("sft", verdicts, labels=labels)) == 1
    assert rows("sft", verdicts, labels=labels, outcome="all_weak") == []
    assert {row["label"] for row in rows("kto", verdicts, labels=labels, outcome="all_weak")} == {False}


@pytest.mark.parametrize("change", [{"outcome": "too_close"}, {"truncated": True}])
def test_sft_needs_a_clear_and_whole_winner(change):
    assert rows("sft", wins("x", "y"), **change) == []


@pytest.mark.parametrize(
    ("cast", "best"),
    [
        ([("y", "z", "model_a")], []),
        ([("x", "y", "model_a"), ("y", "z", "model_a"), ("w", "z", "model_b")], ["x"]),
        ([("x", "y", "model_a"), ("y", "z", "model_a"), ("w", "z", "model_b"), ("x", "w", "both_bad")], []),
    ],
)
def test_peoples_best_answer_has_beaten_all_the_others_and_was_not_called_bad(cast, best):
    assert [row["completion"] for row in rows("sft", votes(*cast), labels="community")] == best
