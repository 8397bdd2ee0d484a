"""Remove the reasoning that some models write into their reply."""

import re
from collections.abc import Iterator

from opensolve.text import mask_code

_TAG = re.compile(r"<(/?)(think|thinking|thought|reasoning)>", re.IGNORECASE)
_SENTENCE_START = re.compile(r"(?:\A|[\n.!?。！？>]) {0,8}\Z")
_WITHIN_A_SENTENCE = re.compile(r"""(?<=[\w,:] )<[^>]+>[ ,.]|(?<=["'“(])<[^>]+>["'”)]""")


def strip_reasoning(text: str, question: str = "") -> str:
    """Tags in code or within a sentence stay. So do all after the start, when the question is about such tags."""
    return strip_reasoning_so_far(text, question).strip()


def strip_reasoning_so_far(text: str, question: str = "") -> str:
    """Keeps the space at the end, which tells whether the last sentence of an unfinished reply is over."""
    text = _without_leading_blocks(text)
    if _TAG.search(question) or not _TAG.search(text):
        return text
    kept: list[str] = []
    position, opened = 0, None
    for tag in _tags_in_use(text):
        if not tag[1]:
            opened = opened or tag
            continue
        if opened:
            kept.append(text[position : opened.start()])
        else:
            kept.clear()  # the chat template opened it, before the reply began
        position, opened = tag.end(), None
    kept.append(text[position : opened.start() if opened else None])
    return "".join(kept).lstrip()


def has_closed_reasoning(text: str) -> bool:
    if _TAG.match(text.lstrip()):
        return any(tag[1] for tag in _TAG.finditer(text))
    return any(tag[1] for tag in _tags_in_use(text))


def reasons_untagged(text: str) -> bool:
    """Whether the reply began with reasoning that no tag announced."""
    first = next(_tags_in_use(text), None)
    return bool(first and first[1])


def _tags_in_use(text: str) -> Iterator[re.Match[str]]:
    """Leave out the tags that are only talked about, as in "put it between <think> and </think>"."""
    is_open = was_mentioned = False
    for tag in _TAG.finditer(mask_code(text)):
        if tag[1]:
            starts_line = text.endswith("\n", 0, tag.start())
            if is_open or starts_line or not (was_mentioned or _WITHIN_A_SENTENCE.match(text, tag.start())):
                yield tag
            is_open = was_mentioned = False
        elif _SENTENCE_START.search(text, max(tag.start() - 9, 0), tag.start()):
            is_open = True
            yield tag
        else:
            was_mentioned = True


def _without_leading_blocks(text: str) -> str:
    """These end at their closing tag even if the reasoning left a code fence open."""
    text = text.lstrip()
    position = 0
    while (tag := _TAG.match(text, position)) and not tag[1]:
        closing = re.compile(rf"</{tag[2]}>\s*", re.IGNORECASE).search(text, tag.end())
        if closing is None:
            return ""
        position = closing.end()
    return text[position:]
