"""Remove the reasoning that some models write into their reply."""

import re

from opensolve.text import mask_code

_TAG = re.compile(r"<(/?)(think|thinking|thought|reasoning)>", re.IGNORECASE)


def strip_reasoning(text: str, question: str = "") -> str:
    """Tags in code stay. So do those after the start, when the question is itself about such tags."""
    text = _without_leading_blocks(text)
    if _TAG.search(question) or not _TAG.search(text):
        return text.strip()
    kept: list[str] = []
    position, opened = 0, None
    for tag in _TAG.finditer(mask_code(text)):
        if not tag[1]:
            opened = opened or tag
            continue
        # A tag that closes without having opened: the chat template opened it, before the reply began.
        kept = [*kept, text[position : opened.start()]] if opened else []
        position, opened = tag.end(), None
    # One that opens in the middle of a line and never closes is being talked about.
    never_finished = opened and not text[position : opened.start()].rpartition("\n")[2].strip()
    kept.append(text[position : opened.start() if opened and never_finished else None])
    return "".join(kept).strip()


def has_closed_reasoning(text: str) -> bool:
    return any(tag[1] for tag in _TAG.finditer(text))


def reasons_untagged(text: str) -> bool:
    """Whether the reply began with reasoning that no tag announced."""
    first = _TAG.search(mask_code(text))
    return bool(first and first[1])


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
