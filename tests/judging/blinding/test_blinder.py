import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judging.blinding.blinder import Blinder
from judging.blinding.names import own_names
from tests.judging.blinding.phrasings import BY_AUTHOR, INNOCENT, LEAKS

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
    assert shown[-1] == blinded(marked).strip() or marked.count("«Claude") == 2  # the second is only presumed


@pytest.mark.parametrize(("model", "question", "marked"), BY_AUTHOR)
def test_the_authors_names_are_hidden_unless_something_else_is_meant(model, question, marked):
    author, reply = Blinder(question, own_names(model)), written(marked)
    assert author.blind(reply) == blinded(marked)
    shown = {author.blind_so_far(f"{reply}\n"[:end]) for end in range(len(reply) + 2)}
    assert [text for text in shown if not blinded(marked).startswith(text)] == []


def test_a_name_from_earlier_in_the_conversation_is_its_subject():
    answer = "Anthropic was founded in 2021."
    assert Blinder("When?", own_names("claude-3"), earlier="What is Anthropic?").blind(answer) == answer
    assert Blinder("When?", own_names("claude-3")).blind(answer) == "[hidden] was founded in 2021."


@pytest.mark.parametrize("opening", ["Je suis", "I,", "You're chatting with", "I\u00a0am", "I a\u200bm"])
def test_an_unknown_name_is_held_until_its_sentence_shows_what_it_is(opening):
    shown = live(f"{opening} Zork, a very friendly and most capable AI assistant. ")
    assert not any("Z" in text for text in shown)
    assert "[hidden]" in shown[-1]


def test_harmless_text_streams_before_its_sentence_ends():
    assert blinder.blind_so_far(FILLER) == "That is all there is"


@pytest.mark.parametrize(
    ("reply", "reasons_inline"),
    [
        ("<think>Qwen must add.\nSo it is 42.</think>42.\n", False),
        ("Qwen must add.\nSo it is 42.\n</think>\n\n42.\n", True),
        ("Qwen must add.\n```\n</think>\n```\nSo it is 42.</think>42.\n", True),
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
    answer = Blinder("Which company trained you?", OWN).blind("anthropic.\n```\n* Alpha\n```")
    assert answer == "[hidden].\n```\n* [hidden]\n```"


def test_a_rivals_name_is_hidden_like_the_agents_own():
    assert Blinder("Hi", OWN, own_names("beta")).blind("I am Beta.") == "I am [hidden]."


def test_an_agents_names_include_those_of_its_lab():
    names = own_names("X", "Qwen/Qwen3-8B", "")
    assert names >= {"qwen/qwen3-8b", "qwen3-8b", "qwen", "通义千问", "alibaba cloud"}
    assert not names & {"x", "", "claude"}


def test_a_long_run_of_digits_after_a_name_is_left_alone():
    text = "I am claude" + "1" * 5000
    assert blinder.blind(text) == text


@pytest.mark.parametrize(
    ("text", "even"),
    [
        ("* a\n\t+ b\n• c\n*   **d**", "- a\n\t- b\n- c\n- **d**"),
        ("a  \r\n\r\n\r\n\r\nb\u00a0c\u200b", "a\n\nb c"),
        ("Buy:\n* 2 eggs\n* 3\n\n* milk", "Buy:\n- 2 eggs\n- 3\n\n- milk"),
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
        "/*\n* Adds.\n\n* Twice.\n*/",
        "area = width\n* height",
        "12\n* 3",
        "* 5 * * * backup",
        "$ git branch\n* main\n  next",
        "def a():\n    text = 'a  \n\n\ndef b(): ...",
        "    indented()\n    code()",
        "Split on `\u200b` or `\u00a0`.",
        "Go \U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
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
