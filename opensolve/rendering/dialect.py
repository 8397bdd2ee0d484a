"""Where the Markdown that models write departs from the standard."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_inline import StateInline, emphasis

MAX_TABLE_CELLS = 10_000

_CJK = re.compile("[\u3001-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uffef]")
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)


def dialect_plugin(md: MarkdownIt) -> None:
    md.inline.ruler.at("emphasis", _emphasis)
    md.inline.ruler.push("line_break", _line_break)
    md.block.ruler.at("table", _table, {"alt": ["paragraph"]})


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space beside bold that starts or ends with punctuation, and Chinese has no spaces."""
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    if state.src[start : state.pos] == "**" and _CJK.search(before + after):
        for delimiter in state.delimiters[-2:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True


def _line_break(state: StateInline, silent: bool) -> bool:
    """The one HTML tag that is obeyed, since a table's cell has no other way to break a line."""
    found = _LINE_BREAK.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = found.end()
    return True


def _table(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """Short rows are padded to the header's width, so a little text could ask for millions of cells."""
    bars = state.src.count("|", state.bMarks[first_line], state.eMarks[first_line])
    if not bars or len(state.tokens) > 3 * MAX_TABLE_CELLS:  # a cell is three tokens
        return False
    return table(state, first_line, min(end_line, first_line + MAX_TABLE_CELLS // bars), silent)
