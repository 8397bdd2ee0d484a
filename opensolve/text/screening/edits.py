"""Replace spans of a text, several of which may overlap."""

from collections.abc import Callable, Iterable

Edit = tuple[int, int, str]  # a start, an end, and what to put there
FindEdits = Callable[[str], list[Edit]]

_MOST_PASSES = 8  # keeps the time linear, even for a text built so that each pass uncovers one more value


def in_order(*edits: Edit) -> list[Edit]:
    """Of two that start together, the longer comes first, and so swallows the other."""
    return sorted(edits, key=lambda edit: (edit[0], -edit[1]))


def replace(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits, ordered by their starts. One that starts inside another is swallowed by it."""
    pieces: list[str] = []
    done = 0
    for start, end, new in edits:
        if start >= done:
            pieces += text[done:start], new
        done = max(done, end)
    return "".join(pieces) + text[done:]


def apply_edits(text: str, find: FindEdits) -> str:
    """Repeat until nothing is found, since a value that was joined to another stands alone once that is masked."""
    for _ in range(_MOST_PASSES):
        if not (edits := find(text)):
            break
        text = replace(text, edits)
    return text
