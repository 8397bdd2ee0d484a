import pytest

from judging.blinding.blinder import Blinder
from judging.blinding.reasoning import has_untagged_reasoning, strip_reasoning
from judging.verdicts import Unreadable, parse_verdict

THOUGHT = "We must add. Is it 41?\nNo, surely not, whatever the user may have been told before."
ANSWER = "It is 42.\nThat is the sum of the two numbers that you gave, with nothing left over."
OPENED = [
    "<think>{}</think>{}",
    "\n<THINKING>{}</THINKING>\n<think>b</think>\n{}\n",
    "<thought>\n{}\n</thought>\n\n{}",
    "<think>```python\n{}</think>{}",
    "<think>Is `</think>` a tag? {}</think>{}",
    "<think>\n{}\n</think>\n<answer>\n{}\n</answer>",
    "<think>{}</think><response>{}</response>",
    "[THINK]{}[/THINK]{}",
    "◁think▷{}◁/think▷{}",
    "<seed:think>{}</seed:think>{}",
    "<|begin_of_thought|>\n{}\n<|end_of_thought|>\n\n<|begin_of_solution|>\n{}\n<|end_of_solution|>",
    "<|START_THINKING|>{}<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
    "<|channel>thought\n{}<channel|>{}",
    "<unused94>thought\n{}<unused95>{}",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
    "<|start|>assistant<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>{}",
    "analysis{}assistantfinal{}",
    "Here is my thought process:\n{}\nHere is my response:\n{}",
    "Here are my reasoning steps:\n{}\n[BEGIN FINAL RESPONSE]\n{}\n[END FINAL RESPONSE]\n<|end|>",
]
UNOPENED = [
    "{}</think>{}",
    "{}\n</think>\n\n{}",
    "{} </think> {}",
    "{}\n</thought>\n{}",
    "{}[/THINK]{}",
    "{}assistantfinal{}",
    "{}<|end|><|start|>assistant<|channel|>final<|message|>{}",
    "{}\n[BEGIN FINAL RESPONSE]\n{}\n[END FINAL RESPONSE]",
]


@pytest.mark.parametrize("format", OPENED + UNOPENED)
def test_leading_reasoning_goes_whole_and_wherever_the_stream_is_split(format):
    reply, blinder = format.format(THOUGHT, ANSWER), Blinder("Add them.", frozenset())
    assert strip_reasoning(reply) == ANSWER
    assert has_untagged_reasoning(reply, "") == (format in UNOPENED)
    shown = [blinder.blind_so_far(reply[:end], reasons_inline=format in UNOPENED) for end in range(len(reply) + 1)]
    assert [text for text in shown if not ANSWER.startswith(text)] == []
    assert shown[-1].startswith("It is 42.")


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>I am Qwen, and 42", ""),
        ("<|channel|>analysis<|message|>We must", ""),
        ("analysisWe must", ""),
        ("I am Qwen</think>42", "42"),
        ("想好了。</think>答案是42。", "答案是42。"),
        ("Done.\n</think>**42**", "**42**"),
        ("<|channel|>final<|message|>42", "42"),
        ("<think>a</think>Use:\n<think>b</think>\nor so.", "Use:\n<think>b</think>\nor so."),
    ],
)
def test_what_is_left_of_a_reply(reply, answer):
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
        "思考过程以</think>结束。",
        "A template.\n<thinking>\nYour steps go here.\n\nThen ask.",
        "A template.\n<thinking>\nSteps.\n</thinking>\nThen ask.",
        "Yes. <think>Why?</think> Because.",
        "It ends so.\n> </think>\nThen the answer.",
        "It ends so.\n**</think>**\nThen the answer.",
        "Some tags.\n- </think>\n- </b>",
        "Some tags.\n1. Done.</think>\n2. More",
        "Some tags.\n\n    </think>\n\nMore.",
        "Some tags.\n| </think> | End |",
        "It ends with:\n\n</think>\n\nThen the answer.",
        "It ends with </think>\nThen the answer.",
        "It ends.\n</think> is the tag.",
        "It is 42.\n</think>",
        "analysis of the data shows little.",
        "Here is my thought process: add them. So 42.",
        "<answer>42</answer>",
    ],
)
def test_a_tag_that_does_not_end_leading_reasoning_stays(reply):
    assert strip_reasoning(reply) == reply
    assert not has_untagged_reasoning(reply, "")


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("What does </think> do?", "It looks like this.\n</think>\nIt ends the reasoning."),
        ("Show me R1's think tags.", "Here is one.\n</think>\nIt ends the reasoning."),
        ("What is <think>?", "<think> is a tag, and </think> closes it."),
        ("Print an empty <think> block.", "<think></think>"),
        ("Give your steps in <reasoning> tags.", "<reasoning>Add.</reasoning>\n42"),
    ],
)
def test_tags_that_the_question_is_about_stay(question, reply):
    assert strip_reasoning(reply, question) == reply
    assert not has_untagged_reasoning(reply, question)


def test_a_models_own_reasoning_goes_even_when_the_question_is_about_tags():
    reply = "<think>They ask what </think> does.</think>Like this:\n<reasoning>a</reasoning>"
    assert strip_reasoning(reply, "What does </think> do?") == "Like this:\n<reasoning>a</reasoning>"


@pytest.mark.parametrize("format", [*OPENED, *UNOPENED, "Well.\n<think>{}</think>{}", "- Perhaps {}</think>{}"])
def test_a_judges_draft_does_not_count(format):
    assert parse_verdict(format.format('Maybe {"choice": "A"}.', '{"choice": "B"}')).choice == "B"


@pytest.mark.parametrize("reply", ['Well.\n<think>{"choice": "A"}', 'Maybe {"choice": "A"}\n</think>'])
def test_a_draft_alone_is_no_verdict(reply):
    with pytest.raises(Unreadable):
        parse_verdict(reply)


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("How do I get a model to reason?", "<thinking> tags help a model to reason. Put them first."),
        ("Fix my XML.", "<reasoning>It was late.</reasoning>"),
        ("Write a prompt template.", "<thinking>{steps}</thinking>\n<answer>{final}</answer>\n\nUse this one."),
    ],
)
def test_a_reply_that_opens_with_a_tag_as_its_subject_stays_whole(question, reply):
    assert strip_reasoning(reply, question) == reply


def test_an_answer_tag_is_removed_only_if_it_wraps_the_whole_answer():
    assert strip_reasoning("<think>Hm.</think><answer>4</answer> is the form.") == "<answer>4</answer> is the form."
