import json

import pytest

from agents.seats import available_agents
from arena.models import Question, Round
from opensolve.errors import Refusal
from tests.support.arena import agents_of

QUESTION = {"question_id": 1, "text": "Why?", "answers": {"gpt4": "I'm ChatGPT. Because.", "bard": "No idea."}}
VERDICTS = ["1,claude,gpt4,bard,model_a", "1,claude,bard,gpt4,model_b"]


def test_recorded_rounds_are_ranked_blinded_and_labelled(import_rounds, ada, tmp_path):
    reason = {"question_id": "1", "judge": "claude", "model_a": "gpt4", "model_b": "bard", "text": "It explains."}
    (tmp_path / "r.jsonl").write_text(json.dumps(reason))
    assert "Rounds imported: 1. Verdicts: 2." in import_rounds([QUESTION], VERDICTS, "--reasons", tmp_path / "r.jsonl")
    id = Question.objects.get().slug
    assert ada.read(id)["imported"]
    assert "I'm [hidden]. Because." in [answer["text"] for answer in ada.read(id)["answers"]]
    assert "Imported round" in ada.browser.get(f"/q/{id}").text
    result = ada.reveal(id)
    assert (result["outcome"], agents_of(result)) == ("winner", ["gpt4 (imported)", "bard (imported)"])
    assert [(b["choice"], b["reason"]) for b in result["ballots"]] == [("A", "It explains."), ("B", "")]
    assert ada.api.get("/api/v1/leaderboard").json()["imported_rounds"] == 1
    assert available_agents() == []


@pytest.mark.parametrize(("in_questions", "in_verdicts"), [(7.0, "7"), (7, "7.0"), (" 7", "7"), ("v1.0", "v1.0")])
def test_an_id_is_matched_however_it_was_saved(import_rounds, in_questions, in_verdicts):
    printed = import_rounds([QUESTION | {"question_id": in_questions}], [f"{in_verdicts},claude,gpt4,bard,model_a"])
    assert "Rounds imported: 1. Verdicts: 1." in printed


def test_importing_again_adds_nothing(import_rounds):
    import_rounds([QUESTION], VERDICTS)
    assert "already here: 1" in import_rounds([QUESTION], VERDICTS)
    assert Round.objects.count() == 1


def test_an_imported_round_is_not_reused_for_a_live_question(import_rounds, roster, ada):
    import_rounds([QUESTION], VERDICTS)
    roster.usual()
    assert ada.post_question("Why?").status_code == 201


def test_both_bad_is_kept_apart_from_a_tie_and_an_empty_answer_is_no_loser(import_rounds, ada):
    question = QUESTION | {"answers": QUESTION["answers"] | {"mute": " "}}
    import_rounds([question], ["1,,gpt4,bard,tie (bothbad)", "1,,bard,gpt4,tie", "1,,gpt4,mute,model_a"])
    result = ada.reveal(Question.objects.get().slug)
    assert [ballot["choice"] for ballot in result["ballots"]] == ["both_bad", "tie"]
    assert [failure["model"] for failure in result["failures"]] == ["mute (imported)"]


@pytest.mark.parametrize(
    ("second", "verdict", "words"),
    [
        ({"question_id": 1}, "", "row 2: an earlier row has the question_id '1'"),
        ({"text": " "}, "", "row 2: text is missing"),
        ({"answers": ["a"]}, "", "row 2: answers must map"),
        ({"answers": {"a": 7}}, "", "the answer of 'a' must be text"),
        ({"answers": {"GPT4": "a"}}, "", "two spellings of one name"),
        ({}, "3,claude,gpt4,bard,tie", "no question has the question_id '3'"),
        ({}, "2,claude,gpt4,llama,tie", "does not name two of its answers"),
        ({}, "1,claude,gpt4,bard,tie", "appears twice"),
        ({}, "2,claude,gpt4,bard,gpt4", "Row 4: the winner 'gpt4'"),
    ],
)
def test_a_fault_is_named_and_nothing_is_stored(import_rounds, second, verdict, words):
    with pytest.raises(Refusal, match=words):
        import_rounds([QUESTION, QUESTION | {"question_id": 2} | second], [*VERDICTS, verdict])
    assert not Round.objects.exists()
