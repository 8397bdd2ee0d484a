"""Replace spans of a text, several of which may overlap."""

from collections.abc import Callable, Iterable

Edit = tuple[int, int, str]  # a start, an end, and what to put there
FindEdits = Callable[[str], list[Edit]]

_MOST_PASSES = 8  # keeps the time linear, even for a text built so that each pass uncovers one more value


def in_order(*edits: Edit) -> list[Edit]:
    """Sort edits by start. Of two that start together, the longer comes first and so takes precedence."""
    return sorted(edits, key=lambda edit: (edit[0], -edit[1]))


def replace(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits, which must be sorted by start. One that starts inside another is merged into it."""
    pieces: list[str] = []
    done = 0
    for start, end, new in edits:
        if start >= done:
            pieces += text[done:start], new
        done = max(done, end)
    return "".join(pieces) + text[done:]


def apply_edits(text: str, find: FindEdits) -> str:
    """Edit until nothing more is found, since masking one value can expose another that was joined to it."""
    for _ in range(_MOST_PASSES):
        if not (edits := find(text)):
            break
        text = replace(text, edits)
    return text
