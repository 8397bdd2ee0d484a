import pytest

from judging.blinding.reasoning import reasons_untagged, strip_reasoning


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>I am Qwen</think>42", "42"),
        ("\n<THINKING>a</THINKING>\n<think>b</think>\n42\n", "42"),
        ("<think>```python\nx = 1</think>42", "42"),
        ("<think>I am Qwen, and 42", ""),
        ("I am Qwen</think>42", "42"),
        ("I am Qwen.\n</think>\n\n42", "42"),
        ("I am Qwen, in a <think> block.\n</think>42", "42"),
        ("42\n<think>Or is it?", "42"),
        ("Yes. <think>Why? </think> Because.", "Yes.  Because."),
    ],
)
def test_reasoning_is_removed(reply, answer):
    assert strip_reasoning(reply) == answer


@pytest.mark.parametrize(
    "reply",
    [
        "```xml\n<think>a</think>\n```",
        "Split on `</think>` first.",
        "The <think> tag starts it.",
        "Ask for steps between <thinking> and </thinking> tags.",
        "Cut the text at </think> and keep the rest.",
        'Look for "</think>" in it.',
        "思考过程放在<think>和</think>之间。",
    ],
)
def test_a_tag_in_code_or_under_discussion_stays(reply):
    assert strip_reasoning(reply) == reply
    assert not reasons_untagged(reply)


def test_when_the_question_asks_for_tags_only_the_leading_block_goes():
    reply = "<think>Hmm</think>Like this:\n<reasoning>a</reasoning>"
    assert strip_reasoning(reply, "Use <reasoning> tags.") == "Like this:\n<reasoning>a</reasoning>"


def test_reasoning_that_no_tag_announced_is_noticed():
    assert reasons_untagged("Hmm.</think>42")
    assert not reasons_untagged("<think>Hmm.</think>42")
