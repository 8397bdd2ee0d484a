"""Find the formulas in Markdown, between dollars or brackets, and leave prices and shell variables alone."""

import html
import re
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from opensolve.rendering.mathml import MAX_FORMULA, to_mathml

_BODY = rf"(?:[^$`\\]|\\.){{1,{MAX_FORMULA}}}"
_DOLLARS = re.compile(rf"(?<![A-Za-z0-9$\\])\$({_BODY})\$(?![0-9])", re.DOTALL)
_DOUBLE_DOLLARS = re.compile(rf"(?<!\$)\$\$({_BODY})\$\$(?!\$)", re.DOTALL)
_PARENTHESES = re.compile(rf"\\\(((?:[^\\]|\\[^()]){{1,{MAX_FORMULA}}})\\\)")
_BRACKETS = re.compile(rf"\\\[((?:[^\\]|\\[^\[\]]){{1,{MAX_FORMULA}}})\\\]")
_INLINE = {"$$": (_DOUBLE_DOLLARS, "block"), r"\(": (_PARENTHESES, "inline"), r"\[": (_BRACKETS, "block")}
_CITATION = re.compile(r"[\d,]+|[A-Za-z]{3}[A-Za-z ]*")  # "\[1\]" is also how Markdown escapes brackets
_BLOCK_OPENER = re.compile(r"\$\$|\\\[|\\begin\{((?:align|equation|eqnarray|gather|multline)\*?|aligned|cases)\}")


def maths_plugin(md: MarkdownIt) -> None:
    md.inline.ruler.before("escape", "maths", _inline)
    md.block.ruler.before("table", "maths", _block, {"alt": ["paragraph"]})
    md.add_render_rule("maths", _render)


def protect_bars(row: str) -> str:
    """Escape the bars in a table row's formulas, as in P(A|B), which would otherwise end the cell."""

    def escaped(found: re.Match[str]) -> str:
        is_formula = found.re is _PARENTHESES or (_is_formula(found) and re.search("[A-Za-z]", found[1]))
        return found[0].replace("|", r"\|") if is_formula else found[0]

    return _PARENTHESES.sub(escaped, _DOLLARS.sub(escaped, row))


def _is_formula(dollars: re.Match[str]) -> bool:
    body, following = dollars[1], dollars.string[dollars.end() : dollars.end() + 1]
    if body[0].isspace() and body[-1].isspace():  # "$ x^2 $", but not "$ 5 or $ 10"
        has_words = re.search(r"[A-Za-z]{3}|[^\x00-\x7f]", body)
        return bool(re.search(r"\\[A-Za-z]", body) or (not has_words and re.search(r"^ [A-Za-z]|[=^_]", body)))
    if following.isascii() and following.isalpha():  # "$n$th", but not "$HOME/$USER"
        return not body[0].isspace() and bool(re.search(r"[A-Za-z0-9})]\Z", body)) and following.islower()
    return not (body[0].isspace() or body[-1].isspace())


def _inline(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\":
        return False
    pattern, display = _INLINE.get(state.src[state.pos : state.pos + 2], (_DOLLARS, "inline"))
    found = pattern.match(state.src, state.pos, state.posMax)
    if not found or (pattern is _DOLLARS and not _is_formula(found)):
        return False
    if pattern is _BRACKETS and _CITATION.fullmatch(found[1]):
        return False
    if not silent:
        token = state.push("maths", "math", 0)
        token.content, token.info = found[1], display
    state.pos = found.end()
    return True


def _block(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """Take a display formula whole, so that a line such as "=" or "- x" inside it is not read as Markdown."""
    opener = _BLOCK_OPENER.match(state.src, state.bMarks[first_line] + state.tShift[first_line])
    if not opener or state.is_code_block(first_line):
        return False
    closer = rf"\end{{{opener[1]}}}" if opener[1] else {"$$": "$$", r"\[": r"\]"}[opener[0]]
    lines = []
    for line in range(first_line, end_line):
        start = max(state.bMarks[line] + state.tShift[line], opener.end())
        text, closed, rest = state.src[start : state.eMarks[line]].partition(closer)
        is_over = line > first_line and (state.isEmpty(line) or text.startswith(opener[0]))
        if is_over or rest.strip() or start - opener.end() > MAX_FORMULA:
            return False
        lines.append(text)
        if closed:
            break
    else:
        return False
    latex = "\n".join(lines)
    if not latex.strip():
        return False
    if not silent:
        token = state.push("maths", "math", 0)
        token.content, token.info = opener[0] + latex + closer if opener[1] else latex, "block"
        state.line = line + 1
    return True


def _render(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    latex = tokens[index].content.strip()
    return to_mathml(latex, tokens[index].info) or f"<code>{html.escape(latex)}</code>"
