import json

import pytest
from click.testing import CliRunner

from opensolve.cli import main

HEADER = "question_id,judge,model_a,model_b,winner\n"
GOLD = "question_id,left,right,winner\n"


def duels(judge, first_order, second_order, questions=30):
    return "".join(f"{q},{judge},y,x,{first_order}\n{q},{judge},x,y,{second_order}\n" for q in range(questions))


def jury(tmp_path, votes, *options, gold=None):
    (tmp_path / "votes.csv").write_text(votes)
    if gold is not None:
        (tmp_path / "gold.csv").write_text(gold)
        options += ("--gold", str(tmp_path / "gold.csv"))
    return CliRunner().invoke(main, ["jury", str(tmp_path / "votes.csv"), *options], catch_exceptions=False)


def test_each_unordered_pair_is_decided_once_and_a_biased_judge_is_flagged(tmp_path):
    votes = HEADER + duels("first", "model_a", "model_a") + duels("good", "model_a", "model_b")
    result = json.loads(jury(tmp_path, votes, "--json").stdout)
    assert [(j["judge"], j["weight"], j["flags"]) for j in result["judges"]] == [
        ("good", 1, []),
        ("first", 0, ["picks_first"]),
    ]
    assert result["pairs"] == [
        {"question_id": str(q), "model_a": "x", "model_b": "y", "winner": "model_b"} for q in range(30)
    ]


@pytest.mark.parametrize("label", ["y,x,left", "x,y,right"])
def test_gold_in_either_order_lets_one_right_judge_outvote_two_wrong_ones(tmp_path, label):
    votes = HEADER + duels("right", "model_a", "model_b") + "".join(duels(j, "model_b", "model_a") for j in "ab")
    gold = GOLD + "".join(f"{q},{label}\n" for q in range(20))
    assert json.loads(jury(tmp_path, votes, "--json").stdout)["pairs"][-1]["winner"] == "model_a"
    assert json.loads(jury(tmp_path, votes, "--json", gold=gold).stdout)["pairs"][-1]["winner"] == "model_b"


@pytest.mark.parametrize(
    ("rows", "winner"),
    [
        ("x,y,left,1\ny,x,left,1\n", "tie"),
        ("x,y,left,1\nx,y,right,3\n", "model_b"),
        ("x,y,both_bad,1\ny,x,both_bad,1\nx,y,left,1\n", "both_bad"),
    ],
)
def test_a_file_without_judges_or_questions_is_decided_by_its_rows_with_a_note(tmp_path, rows, winner):
    result = jury(tmp_path, "left,right,winner,weight\n" + rows, "--json")
    assert json.loads(result.stdout)["pairs"] == [
        {"question_id": None, "model_a": "x", "model_b": "y", "winner": winner}
    ]
    assert "no judge" in result.stderr and "without a question_id" in result.stderr


def test_gold_pairs_that_are_not_in_the_votes_are_reported(tmp_path):
    result = jury(tmp_path, HEADER + duels("[/b]j", "model_a", "model_b"), gold=GOLD + "1,x,y,tie\n99,x,y,tie\n")
    assert "Left out 1 of the gold pairs" in result.stderr
    assert "[/b]j" in result.stdout and "The first 20 of 30 pairs" in result.stdout


@pytest.mark.parametrize(
    ("votes", "gold", "message"),
    [
        ("1,j,x,y,tie\n", GOLD + "2,x,y,left\n", "gold.csv: None of its pairs is in the votes"),
        ("1,j,x,y,tie\n", GOLD + "1,x,y,draw\n", "gold.csv: Row 2: the winner 'draw'"),
        ("1,j,x,y,tie\n1,J,y,x,tie\n", None, "votes.csv: The judges 'j' and 'J'"),
        ("1,j,x,x,tie\n", None, "two different models"),
    ],
)
def test_a_refusal_is_one_line_that_names_the_file_and_the_cause(tmp_path, votes, gold, message):
    result = jury(tmp_path, HEADER + votes, "--json", gold=gold)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr
