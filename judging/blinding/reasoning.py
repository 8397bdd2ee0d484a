"""Remove the reasoning that some models write ahead of their answer. When in doubt, the text stays."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from judging.blinding.formatting import trim
from opensolve.text.untrusted import mask_code


class Format(NamedTuple):
    opens: str
    closes: str
    may_be_prose: bool = False  # an ordinary answer could begin this way, and would have no closing marker
    may_be_asked_for: bool = False  # prompts ask for this tag, and then its text is part of the answer


FORMATS = [
    Format("<think>", "</think>"),  # DeepSeek, Qwen, GLM, Hunyuan, MiniMax, Phi and most others
    Format("<thinking>", "</thinking>", may_be_asked_for=True),
    Format("<reasoning>", "</reasoning>", may_be_asked_for=True),
    Format("<thought>", "</thought>", may_be_asked_for=True),  # EXAONE Deep
    Format("[THINK]", "[/THINK]"),  # Magistral
    Format("◁think▷", "◁/think▷"),  # Kimi
    Format("<seed:think>", "</seed:think>"),
    Format("<|begin_of_thought|>", "<|end_of_thought|>"),  # OpenThinker, Sky-T1
    Format("<|START_THINKING|>", "<|END_THINKING|>"),  # Cohere
    Format("<|channel>thought", "<channel|>"),  # Gemma
    Format("<unused94>thought", "<unused95>"),  # MedGemma
    Format("<|channel|>analysis", "<|end|>"),  # gpt-oss
    Format("<|channel|>analysis", "<|channel|>final"),
    Format("<|channel|>commentary", "<|end|>"),
    Format("analysis", "assistantfinal", may_be_prose=True),  # gpt-oss, from a server that drops special tokens
    Format("Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]", may_be_prose=True),  # Apriel
    Format("Here is my thought process:", "Here is my response:", may_be_prose=True),  # Granite
    Format("Here's my thought process:", "Here's my response:", may_be_prose=True),
]
# What the same models put around the answer itself.
ANSWER_OPENS = (
    *("<|begin_of_solution|>", "<|START_RESPONSE|>", "<|START_TEXT|>", "[BEGIN FINAL RESPONSE]"),
    *("<|start|>assistant", "<|channel|>final", "<|constrain|>json", "<|message|>"),
)
ANSWER_CLOSES = (
    *("<|end_of_solution|>", "<|END_RESPONSE|>", "<|END_TEXT|>", "[END FINAL RESPONSE]"),
    *("<|return|>", "<|end|>"),
)
ANSWER_TAGS = {"<answer>": "</answer>", "<response>": "</response>"}  # ordinary XML, unless they follow reasoning

MOST_MARKERS = 50  # the most that are examined in one reply, which bounds the work on a hostile one


def _any_of(markers: Iterable[str]) -> re.Pattern[str]:
    """A pattern for any of the markers. Tags match in either case, but plain words must be exact."""
    return re.compile("|".join(re.escape(m) if m[0].isalpha() else f"(?i:{re.escape(m)})" for m in markers))


_OPENING_TAG = _any_of(format.opens for format in FORMATS if not format.may_be_prose)
_CLOSING_TAG = _any_of(format.closes for format in FORMATS if not format.closes.endswith(":"))  # not Granite's phrases
_ANSWER_OPENS = _any_of(ANSWER_OPENS)
_GLUED_ANALYSIS = re.compile(r"analysis[A-Z\u3040-\u9fff]")
_ABOUT_TAGS = re.compile(
    r"\b(?:think|thinking|thought|reasoning)[\W_]{0,3}(?:tag|token|block|marker|delimiter|标签|タグ|태그)"
    r"|(?:tags?|balises?|etiquetas?|тег\w{0,3})\W{1,3}think|chat template|harmony (?:format|channel)|思考标签|/think",
    re.IGNORECASE | re.ASCII,
)
_ABOUT_MARKUP = re.compile(r"\b(?:xml|templates?|prompts?)\b|模板|提示词", re.IGNORECASE | re.ASCII)
_TALKS_OF_THE_TAG = re.compile(r" (?:tags?|tokens?|blocks?|is|and)\b")
_MARKDOWN_BLOCK = re.compile(r" {2}|\t| ?(?:[>|#]|[-*+•] |\d{1,9}[.)] )")
_SENTENCE_GOES_ON = re.compile(r"[,.;:)'’”，。、）]| [a-z]")


def strip_reasoning(text: str, question: str = "") -> str:
    answer = _answer(text, question, finished=True)
    if not answer.strip() and _is_about_tags(question):
        return trim(text)  # the tags may be the very thing that was asked for
    return trim(answer)


def strip_reasoning_so_far(text: str, question: str = "") -> str:
    """Strip a streaming reply, also leaving out what could yet turn out to be reasoning or a marker."""
    answer = _answer(text, question, finished=False)
    openings = (*(format.opens for format in FORMATS), *ANSWER_OPENS, *ANSWER_TAGS)
    if any(marker.lower().startswith(answer.lstrip().lower()) for marker in openings):
        return ""
    for marker in (*ANSWER_CLOSES, *ANSWER_TAGS.values()):
        if begun := next((size for size in range(1, len(marker)) if answer.endswith(marker[:size])), 0):
            return _without_closing(answer[:-begun], ANSWER_CLOSES)
    return answer


def strip_drafts(reply: str) -> str:
    """Strip reasoning anywhere in a reply that a program parses, so that a draft verdict is never counted."""
    text = strip_reasoning(reply)
    prose, kept, position, is_open = mask_code(text), "", 0, False
    tags = sorted([*_OPENING_TAG.finditer(prose), *_CLOSING_TAG.finditer(prose)], key=re.Match.start)
    for tag in tags[:MOST_MARKERS]:
        if not is_open and (_is_quoted(text, tag) or _is_within_a_sentence(text, tag)):
            continue
        if tag.re is _CLOSING_TAG:
            kept, position, is_open = kept if is_open else "", tag.end(), False
        elif not is_open:
            kept, is_open = kept + text[position : tag.start()], True
    return (kept if is_open else kept + text[position:]).strip()


def has_untagged_reasoning(text: str, question: str) -> bool:
    """Whether the reply began with reasoning that no marker announced, as when the chat template opens it."""
    return not _formats_opened(text, question) and _unopened_end(text, question) > 0


def has_closing_tag(text: str) -> bool:
    return bool(_CLOSING_TAG.search(text))


def _answer(text: str, question: str, *, finished: bool) -> str:
    rest = text if _formats_opened(text, question) else text[_unopened_end(text, question) :]
    for _ in range(MOST_MARKERS):
        start = rest.lstrip()
        if (marker := _ANSWER_OPENS.match(start)) and not _begins_a_sentence(start, marker.end(), question):
            rest = start[marker.end() :]
        elif not (formats := _formats_opened(start, question)):
            break
        elif end := _opened_end(start, formats, question, finished=finished):
            rest = start[end:]
        elif finished and formats[0].may_be_prose and not _GLUED_ANALYSIS.match(start):
            break
        else:
            return ""
    if rest == text:
        return text
    for opens, closes in ANSWER_TAGS.items():
        wraps_it_all = rest.lstrip().startswith(opens) and not rest.partition(closes)[2].strip()
        if wraps_it_all and not _may_ask_for(opens, question):
            return _without_closing(rest.lstrip().removeprefix(opens), (closes,))
    return _without_closing(rest, ANSWER_CLOSES)


def _formats_opened(text: str, question: str) -> list[Format]:
    text = text.lstrip()
    return [
        format
        for format in FORMATS
        if text.startswith(format.opens) or (not format.may_be_prose and _starts_in_any_case(text, format.opens))
        if not (format.may_be_asked_for and _may_ask_for(format.opens, question))
        if format.may_be_prose or not _begins_a_sentence(text, len(format.opens), question)
    ]


def _opened_end(text: str, formats: list[Format], question: str, *, finished: bool) -> int:
    """Where opened reasoning ends, or 0. A closing marker counts even in a code fence, which is often left open."""
    closings = list(islice(_any_of(format.closes for format in formats).finditer(text), MOST_MARKERS))
    about_tags = _is_about_tags(question)
    for closing in closings:
        before, after = text[closing.start() - 1], text[closing.end() : closing.end() + 1]
        if not (before == after and before in "`'\"") and not (about_tags and _is_within_a_sentence(text, closing)):
            return closing.end()
    return closings[0].end() if closings and finished else 0


def _unopened_end(text: str, question: str) -> int:
    """Where a bare closing tag ends reasoning that nothing opened, or 0."""
    if not _CLOSING_TAG.search(text) or _is_about_tags(question):
        return 0
    prose = mask_code(text)
    opening = _OPENING_TAG.search(prose)  # a closing tag after this one pairs with it, in the middle of the answer
    closings = islice(_CLOSING_TAG.finditer(prose, 0, opening.start() if opening else len(prose)), MOST_MARKERS)
    return next((closing.end() for closing in closings if _stands_bare(text, closing)), 0)


def _stands_bare(text: str, tag: re.Match[str]) -> bool:
    line = _line_before(text, tag)
    is_introduced = text[: tag.start()].rstrip().endswith((":", "："))
    is_marked_up = _MARKDOWN_BLOCK.match(line) or line.count("**") % 2 or line.endswith(("*", "_", "\\", "<code>"))
    ends_the_reply = not _without_closing(text[tag.end() :], ANSWER_CLOSES).strip()
    return not (
        is_introduced or is_marked_up or ends_the_reply or _is_quoted(text, tag) or _is_within_a_sentence(text, tag)
    )


def _is_quoted(text: str, tag: re.Match[str]) -> bool:
    line = _line_before(text, tag).replace('\\"', "")
    return line.count('"') % 2 == 1 or line.endswith(("'", "‘", "“", "「", "«", "(", "（", "`"))


def _is_within_a_sentence(text: str, tag: re.Match[str]) -> bool:
    line, after = _line_before(text, tag), text[tag.end() : tag.end() + 2]
    follows_a_word = re.search(r"[\w,] \Z", line[-2:])
    is_between_unspaced_words = line[-1:].isalpha() and not line[-1:].isascii() and after[:1].isalpha()
    return bool(follows_a_word or is_between_unspaced_words or _SENTENCE_GOES_ON.match(after))


def _begins_a_sentence(text: str, end: int, question: str) -> bool:
    """Whether a marker is the subject of a sentence, as in "<think> is a tag that…"."""
    return bool((_SENTENCE_GOES_ON if _is_about_tags(question) else _TALKS_OF_THE_TAG).match(text, end))


def _is_about_tags(question: str) -> bool:
    return any(pattern.search(question) for pattern in (_OPENING_TAG, _CLOSING_TAG, _ANSWER_OPENS, _ABOUT_TAGS))


def _may_ask_for(tag: str, question: str) -> bool:
    named = re.findall(r"\b(\w{1,12})(?:>| tag)", question.lower())
    return tag[1:-1] in named or bool(_ABOUT_MARKUP.search(question))


def _starts_in_any_case(text: str, marker: str) -> bool:
    return text[: len(marker)].lower() == marker.lower()


def _line_before(text: str, tag: re.Match[str]) -> str:
    return text[text.rfind("\n", 0, tag.start()) + 1 : tag.start()]


def _without_closing(answer: str, markers: tuple[str, ...]) -> str:
    for marker in reversed(markers):
        if answer.rstrip().endswith(marker):
            answer = answer.rstrip().removesuffix(marker)
    return answer
