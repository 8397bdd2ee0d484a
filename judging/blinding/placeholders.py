"""Replace names with a placeholder."""

HIDDEN = "[hidden]"
Span = tuple[int, int]


def hide(text: str, spans: list[Span]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        # Two names in a row are one: "Google Gemini".
        if start >= position and not (pieces and text[position:start] in ("", " ")):
            pieces += [text[position:start], HIDDEN]
        position = max(position, end)
    return "".join(pieces) + text[position:]
