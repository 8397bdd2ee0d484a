"""Find the formulas in Markdown, between dollars or brackets, and leave prices and shell variables alone."""

import html
import re
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from opensolve.text.rendering.code import up_to_code
from opensolve.text.rendering.mathml import MAX_FORMULA, to_mathml

_BODY = rf"(?:[^$`\\]|\\.){{1,{MAX_FORMULA}}}"
_DOLLARS = re.compile(rf"(?<![A-Za-z0-9$\\])\$({_BODY})\$(?![0-9])", re.DOTALL)
_DOUBLE_DOLLARS = re.compile(rf"(?<!\$)\$\$({_BODY})\$\$(?!\$)", re.DOTALL)
_PARENTHESES = re.compile(rf"\\\(((?:[^\\]|\\[^()]){{1,{MAX_FORMULA}}})\\\)")
_BRACKETS = re.compile(rf"\\\[((?:[^\\]|\\[^\[\]]){{1,{MAX_FORMULA}}})\\\]")
_INLINE = {"$$": _DOUBLE_DOLLARS, r"\(": _PARENTHESES, r"\[": _BRACKETS}
_NO_FORMULA_STARTS = re.compile(r"""[)}'"?!%@#;,/]|\.\D|\|\^|\(['"]|\w+->|_[A-Z]{3}""")
_UNFINISHED = re.compile(r"""(?<![\\^_])[-+*/:;=,.(\[{"&|<>_]\Z""")
_REGULAR_EXPRESSION = re.compile(r"\\[dwsDW](?![A-Za-z])|(?<!right)\.[*+]|\[\^|\w-\w\][*+{]")
_REST_OF_A_PATTERN = re.compile(r"\+(?![\w\\])|\{\d|\\\{\d|\S{0,40}?(?<!\\)\\\d")  # a repeat, or a reference to a group
_CITATION = re.compile(r"[\d,]+|[A-Za-z]{3}[A-Za-z ]*")  # "\[1\]" is also how Markdown escapes brackets
_BLOCK_OPENER = re.compile(r"\$\$|\\\[|\\begin\{((?:align|equation|eqnarray|gather|multline)\*?|aligned|cases)\}")


def maths_plugin(md: MarkdownIt) -> None:
    md.inline.ruler.before("escape", "maths", _inline)
    md.block.ruler.before("table", "maths", up_to_code(_block), {"alt": ["paragraph"]})
    md.add_render_rule("maths", _render)


def formula_at(text: str, start: int, end: int) -> re.Match[str] | None:
    """The formula that starts here, with its LaTeX as the first group."""
    pattern = _INLINE.get(text[start : start + 2], _DOLLARS)
    found = pattern.match(text, start, end)
    if not found:
        return None
    if pattern is _DOLLARS:
        is_formula = _is_formula(found[1], text[found.end() : found.end() + 3])
    elif pattern is _DOUBLE_DOLLARS:
        is_formula = not _is_prose(found[1])
    else:
        is_pattern = (
            _REGULAR_EXPRESSION.search(found[1])
            or text[start - 1 : start] in ("^", "\\")
            or _REST_OF_A_PATTERN.match(text, found.end())
        )
        is_formula = not is_pattern and not (pattern is _BRACKETS and _CITATION.fullmatch(found[1]))
    return found if is_formula else None


def _is_formula(body: str, following: str) -> bool:
    """Whether what stands between two dollars is a formula, and not the gap between two prices or variables."""
    if body[0].isspace() and body[-1].isspace():  # "$ x^2 $", but not "$ 5 or $ 10"
        has_words = re.search(r"[A-Za-z]{3}|[^\x00-\x7f]", body)
        return bool(re.search(r"\\[A-Za-z]", body) or (not has_words and re.search(r"^ [A-Za-z]|[=^_]", body)))
    if body[0].isspace() or body[-1].isspace() or _is_prose(body) or _NO_FORMULA_STARTS.match(body):
        return False
    if re.match(r"\{|_[A-Za-z]", following) or (body[0] == "(" and following.startswith("(")):  # "${A}/${B}"
        return False
    is_unfinished = bool(_UNFINISHED.search(body))
    if re.match("[A-Za-z]", following):  # "$n$th", but not "$HOME/$USER" or "$first$last"
        is_name = re.fullmatch(r"\w{2,}|\{\w+\}", body)
        return not (is_unfinished or is_name) and bool(re.match(r"[a-z]{2}|s\b", following))
    return not (is_unfinished and re.match(r"[(\[@#?!$.'\"]", following))  # "$1/$@", but "$x,$ and so"


def _is_prose(body: str) -> bool:
    """Words with spaces between them, which a formula would run together, and no sign of TeX."""
    has_words = re.search(r"\s[A-Za-z]{3}|[A-Za-z]{3}\s|\s(?:or|to|is|vs)\s|[，。、]", body)
    return bool(has_words) and not re.search(r"[\\=^_+<>]|\w\(", body)


def _inline(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\" or not (found := formula_at(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("maths", "math", 0)
        token.content, token.info = found[1], "block" if found.re in (_DOUBLE_DOLLARS, _BRACKETS) else "inline"
    state.pos = found.end()
    return True


def _block(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """Parse a display formula as one block, so that a line such as "=" or "- x" in it is not read as Markdown."""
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
    if not latex.strip() or _REGULAR_EXPRESSION.search(latex):
        return False
    if not silent:
        token = state.push("maths", "math", 0)
        token.content, token.info = opener[0] + latex + closer if opener[1] else latex, "block"
        state.line = line + 1
    return True


def _render(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    latex = tokens[index].content.strip()
    return to_mathml(latex, tokens[index].info) or f"<code>{html.escape(latex)}</code>"
