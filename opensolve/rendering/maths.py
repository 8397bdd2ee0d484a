"""LaTeX between dollars or brackets, rendered as MathML."""

import html
import re
from typing import Any
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.dollarmath import dollarmath_plugin

MAX_FORMULA = 4000
_CLOSERS = {r"\(": (r"\)", "math_inline"), r"\[": (r"\]", "math_inline_double")}
_BRACKET_BLOCK = re.compile(rf"\\\[[ \t]*\n(.{{1,{MAX_FORMULA}}}?)\n[ \t>]*\\\][ \t]*(?=\n|$)", re.DOTALL)


def maths_plugin(md: MarkdownIt) -> None:
    # A dollar beside a space or a digit is a price, as in "$5 or $10".
    dollarmath_plugin(md, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True)
    md.inline.ruler.before("escape", "math_brackets", _inline_brackets)
    md.block.ruler.before("fence", "math_bracket_block", _block_brackets, {"alt": ["paragraph"]})
    for token_type in ("math_inline", "math_inline_double", "math_block"):
        md.add_render_rule(token_type, _render)


def _inline_brackets(state: StateInline, silent: bool) -> bool:
    start = state.pos + 2
    if (opener := state.src[state.pos : start]) not in _CLOSERS:
        return False
    closer, token_type = _CLOSERS[opener]
    end = state.src.find(closer, start, min(start + MAX_FORMULA, state.posMax))
    if end < 0:
        return False
    if not silent:
        state.push(token_type, "math", 0).content = state.src[start:end]
    state.pos = end + 2
    return True


def _block_brackets(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
    """Take a display formula whole, so that a line such as "=" or "- x" inside it is not read as Markdown."""
    found = _BRACKET_BLOCK.match(state.src, state.bMarks[line] + state.tShift[line])
    if not found or (closing_line := line + found[0].count("\n")) >= last_line:
        return False
    if not silent:
        state.push("math_block", "math", 0).content = state.getLines(line + 1, closing_line, 0, False)
        state.line = closing_line + 1
    return True


def _render(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    latex = tokens[index].content.strip()
    display = "inline" if tokens[index].type == "math_inline" else "block"
    return _mathml(latex, display) or f"<code>{html.escape(latex)}</code>"


def _mathml(latex: str, display: str) -> str | None:
    # Macros that call each other grow exponentially.
    if len(latex) > MAX_FORMULA or re.search(r"\\(?:(?:re)?new(?:command|environment)|def|Declare)", latex):
        return None
    try:
        formula = convert_to_element(latex, display=display)
        # The converter's own serialiser passes tags in \text{} through, so the text is escaped here instead.
        for element in formula.iter():
            element.text = html.unescape(element.text or "")
        return ElementTree.tostring(formula, encoding="unicode")
    except Exception:  # it has a dozen unrelated errors for broken input
        return None
