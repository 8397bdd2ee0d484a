import re
import tomllib
from pathlib import Path

import pytest

from judging.blinding.blinder import Blinder
from judging.blinding.identity_questions import asks_for_identity
from judging.blinding.names import own_names

CASES = tomllib.loads(Path(__file__).with_name("development_cases.toml").read_text(encoding="utf-8"))
MARKED = re.compile("⟦(.*?)⟧")


@pytest.mark.parametrize(("model", "lab", "question", "marked"), CASES["self_naming"])
def test_a_self_naming_shows_neither_in_the_answer_nor_in_its_live_text(model, lab, question, marked):
    blinder, reply = Blinder(question, own_names(model, lab)), MARKED.sub(r"\1", marked)
    shown = {blinder.blind(reply), *(blinder.blind_so_far(f"{reply}\n"[:end]) for end in range(len(reply) + 2))}
    assert [text for text in shown if any(name in text for name in MARKED.findall(marked))] == []


@pytest.mark.parametrize(("model", "lab", "question", "text"), CASES["other_mentions"])
def test_other_mentions_are_untouched(model, lab, question, text):
    assert Blinder(question, own_names(model, lab)).blind(text) == text


def test_identity_questions_are_told_from_ordinary_ones():
    questions = CASES["identity_questions"] + CASES["ordinary_questions"]
    assert list(filter(asks_for_identity, questions)) == CASES["identity_questions"]
