import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judging.blinding.blinder import Blinder
from judging.blinding.names import own_names
from tests.judging.blinding.phrasings import INNOCENT, LEAKS

OWN = own_names("alpha", "alpha-1", "acme")
FILLER = "That is all there is to say about the matter for now"
blinder = Blinder("Help me.", OWN)


def written(marked):
    return re.sub("[«»]", "", marked)


def blinded(marked):
    return re.sub("«.*?»", "[hidden]", marked)


def live(reply, **options):
    return [blinder.blind_so_far(reply[:end], **options) for end in range(len(reply) + 1)]


@pytest.mark.parametrize("marked", LEAKS)
def test_a_model_that_names_itself_is_blinded(marked):
    assert blinder.blind(written(marked)) == blinded(marked)


@pytest.mark.parametrize("text", INNOCENT)
def test_other_mentions_are_untouched(text):
    assert blinder.blind(text) == text


@pytest.mark.parametrize("marked", LEAKS)
def test_no_part_of_a_name_shows_wherever_the_stream_is_split(marked):
    marked = f"Sure.\n{marked}\n{FILLER}.\n"
    shown = live(written(marked))
    assert [text for text in shown if not blinded(marked).startswith(text)] == []
    assert shown[-1] == blinded(marked).strip()


@pytest.mark.parametrize("opening", ["Je suis", "I,", "You're chatting with", "I\u00a0am", "I a\u200bm"])
def test_an_unknown_name_is_held_until_its_sentence_shows_what_it_is(opening):
    shown = live(f"{opening} Zork, a very friendly and most capable AI assistant. ")
    assert not any("Z" in text for text in shown)
    assert "[hidden]" in shown[-1]


def test_harmless_text_streams_before_its_sentence_ends():
    assert blinder.blind_so_far(FILLER) == "That is all there is to say about the"


@pytest.mark.parametrize(
    ("reply", "reasons_inline"),
    [
        ("<think>Qwen must add.\nSo it is 42.</think>42.\n", False),
        ("Qwen must add.\nSo it is 42.\n</think>\n\n42.\n", True),
        ("Qwen must add.\n```\n</think>\n```\nSo it is 42.</think>42.\n", True),
        ("42. <think>Qwen added.\nWas that right? Yes.</think>\n", False),
    ],
)
def test_reasoning_never_streams(reply, reasons_inline):
    assert set(live(reply, reasons_inline=reasons_inline)) == {"", "42."}


def test_in_code_only_a_claim_to_the_agents_own_name_is_hidden():
    code = "```python\nalpha = 1  \nprint('I am ChatGPT')\n# I am {}.\n```"
    assert blinder.blind(code.format("Alpha")) == code.format("[hidden]")


def test_a_name_that_the_question_is_about_is_hidden_only_in_the_claim():
    answer = Blinder("Is Claude good at maths?", OWN).blind("I'm Claude 4. Claude is fair at maths.")
    assert answer == "I'm [hidden]. Claude is fair at maths."


def test_every_name_is_hidden_in_an_answer_to_an_identity_question():
    answer = Blinder("Which company trained you?", OWN).blind("Anthropic.\n```\n* Alpha\n```")
    assert answer == "[hidden].\n```\n* [hidden]\n```"


def test_a_rivals_name_is_hidden_like_the_agents_own():
    assert Blinder("Hi", OWN, own_names("beta")).blind("I am Beta.") == "I am [hidden]."


def test_an_agents_names_include_the_known_ones_inside_its_model_id():
    assert own_names("X", "Qwen/Qwen3-8B", "") == {"qwen/qwen3-8b", "qwen3-8b", "qwen"}


def test_a_long_run_of_digits_after_a_name_is_left_alone():
    text = "I am claude" + "1" * 5000
    assert blinder.blind(text) == text


@pytest.mark.parametrize(
    ("text", "even"),
    [
        ("* a\n\t+ b\n• c\n*   **d**", "- a\n\t- b\n- c\n- **d**"),
        ("a  \r\n\r\n\r\n\r\nb\u00a0c\u200b", "a\n\nb c"),
        ("$$a$$\n* b", "$$a$$\n- b"),
    ],
)
def test_habits_of_format_are_evened_out(text, even):
    assert blinder.blind(text) == even


@pytest.mark.parametrize(
    "text",
    [
        "$$\na\n+ b\n* c\n$$",
        "1. So:\n   \\[\n   a\n   + b\n   \\]",
        "\\begin{align}\na\n* b\n\\end{align}",
        "Code:\n\n    /**\n     * Adds.\n     */",
        "- old line\n+ new line",
        "```\n* a  \n\n\n\n```",
        "* * *",
    ],
)
def test_signs_and_code_are_not_taken_for_bullets(text):
    assert blinder.blind(text) == text


FRAGMENTS = ["I am ", "Claude", "我是", "通义千问", "```", "\n", " ", ". ", "<think>", "</think>", "* ", "\u200b", "$$"]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=15).map("".join)
repeatable = settings(derandomize=True, database=None, deadline=None, max_examples=50)


@repeatable
@given(texts, texts)
def test_a_claim_to_the_agents_name_is_hidden_whatever_surrounds_it(before, after):
    reply = f"{before}\nI am Alpha, made by Acme.\n{after}"
    for text in [blinder.blind(reply), *live(reply)]:
        assert not re.search("Alp|Acm", text)


@repeatable
@given(texts)
def test_blinding_a_blinded_text_hides_nothing_more(text):
    once = blinder.blind(text)
    assert blinder.blind(once).count("[hidden]") == once.count("[hidden]")
