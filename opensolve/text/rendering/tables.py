"""A table parser that keeps every cell, and does not split at a bar inside a formula or code."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from opensolve.text.rendering.blocks import line_text
from opensolve.text.rendering.code import up_to_code
from opensolve.text.rendering.maths import formula_at

MAX_PADDING = 20  # empty cells added to a short row. With no limit, a little text could ask for millions

_RULE_CELL = re.compile(r"\s*+:?-++:?\s*+")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(.{1,300}?)(?<!`)\1(?!`)")
_SPECIAL = re.compile(r"[|`$\\]")


def tables_plugin(md: MarkdownIt) -> None:
    md.block.ruler.at("table", up_to_code(_table), {"alt": ["paragraph"]})


def _table(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    if first_line + 2 > end_line or not (_is_row(state, first_line) and _is_row(state, first_line + 1)):
        return False
    rule = line_text(state, first_line + 1).strip().removeprefix("|").removesuffix("|").split("|")
    if not all(map(_RULE_CELL.fullmatch, rule)) or re.match(r"(?:[-*+]|\d+[.)]|#+) |>", line_text(state, first_line)):
        return False
    if silent:
        return True
    end = first_line + 2
    interruptions = state.md.block.ruler.getRules("blockquote")
    while (
        end < end_line
        and _is_row(state, end)
        and not any(starts(state, end, end_line, True) for starts in interruptions)
    ):
        end += 1
    header, *rows = (_cells(line_text(state, line), len(rule)) for line in (first_line, *range(first_line + 2, end)))
    width = max(map(len, [header, *rows]))
    state.push("table_open", "table", 1)
    _push_rows(state, "thead", "th", [header], width)
    if rows:
        _push_rows(state, "tbody", "td", rows, width)
    state.push("table_close", "table", -1)
    state.line = end
    return True


def _is_row(state: StateBlock, line: int) -> bool:
    return state.sCount[line] >= state.blkIndent and not state.is_code_block(line) and "|" in line_text(state, line)


def _push_rows(state: StateBlock, section: str, cell_tag: str, rows: list[list[str]], width: int) -> None:
    state.push(f"{section}_open", section, 1)
    for row in rows:
        state.push("tr_open", "tr", 1)
        for cell in row + [""] * min(width - len(row), MAX_PADDING):
            state.push(f"{cell_tag}_open", cell_tag, 1)
            token = state.push("inline", "", 0)
            token.content, token.children, token.meta = cell.strip(), [], {"in_cell": True}
            state.push(f"{cell_tag}_close", cell_tag, -1)
        state.push("tr_close", "tr", -1)
    state.push(f"{section}_close", section, -1)


def _cells(row: str, width: int) -> list[str]:
    """In a row with too many cells, bars with no space around them may be text, as in |x| or a|b."""
    cells = _split(row.strip(), spaced_only=False)
    if len(cells) > width and len(fewer := _split(row.strip(), spaced_only=True)) == width:
        return fewer
    return cells


def _split(row: str, *, spaced_only: bool) -> list[str]:
    cells: list[list[str]] = [[]]
    position = int(row.startswith("|"))
    while special := _SPECIAL.search(row, position):
        start = special.start()
        cells[-1].append(row[position:start])
        text, position = _unbroken(row, start)
        is_spaced = row[start - 1].isspace() and not row[position : position + 1].strip()
        if row[start] == "|" and (is_spaced or not spaced_only or position == len(row)):
            cells.append([])
        else:
            cells[-1].append(text)
    cells[-1].append(row[position:])
    joined = ["".join(cell) for cell in cells]
    return joined if joined[-1] else joined[:-1]


def _unbroken(row: str, start: int) -> tuple[str, int]:
    """The code span, formula, escape or single character at `start`, and where it ends."""
    if (code := _CODE_SPAN.match(row, start)) and not (code[2].startswith(" |") and code[2].endswith("| ")):
        return code[0].replace(r"\|", "|"), code.end()
    if (formula := formula_at(row, start, len(row))) and not _spans_cells(formula[1]):
        is_norm = formula[0].count(r"\|") % 2 == 0  # a pair is TeX's double bar, and one alone is Markdown's escape
        return formula[0] if is_norm else formula[0].replace(r"\|", "|"), formula.end()
    length = 2 if row.startswith(r"\|", start) else 1
    return row[start : start + length], start + length


def _spans_cells(latex: str) -> bool:
    """Whether a supposed formula is really two dollar signs in different cells, as in a row of prices."""
    is_cut = latex.count("|") % 2 == 1 and (latex.strip().startswith("|") or re.search(r"(?<!right)\|\s*$", latex))
    return "|" in latex and (bool(is_cut) or not re.search("[A-Za-z]|^\\|.+\\|$", latex))
