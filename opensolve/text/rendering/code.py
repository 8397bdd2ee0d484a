"""Code blocks. They are replaced by placeholders before parsing, so that nothing in them is taken for markup."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from html import escape
from typing import Any, NamedTuple

import pygments
from markdown_it import MarkdownIt
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from opensolve.text.rendering.unfenced import unfenced_blocks
from opensolve.text.untrusted import FencedBlock, fenced_blocks, split_lines

# In characters. Some lexers are slow on long, odd input.
MAX_HIGHLIGHTED_BLOCK = 10_000
MAX_HIGHLIGHTED_IN_ALL = 30_000

_PLACEHOLDER = "```"
_ESCAPED_NAME = re.compile(r"""^[^"'\n]*[a-z]\\_[a-z]""", re.MULTILINE)  # outside strings, where no language has it


class Block(NamedTuple):
    start: int
    end: int
    prefix: str
    label: str
    code: str


def code_plugin(md: MarkdownIt) -> None:
    md.core.ruler.before("block", "set_code_aside", _extract_blocks)
    md.disable("fence")
    md.block.ruler.after("list", "placeholder", _placeholder, {"alt": ["blockquote", "list"]})
    md.add_render_rule("fence", _render)
    md.add_render_rule("code_block", _render)


def up_to_code(rule: RuleFuncBlockType) -> RuleFuncBlockType:
    """Wrap a multi-line rule so that it stops at the next code block's placeholder."""

    def limited(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
        placeholders, last_line = state.env["placeholders"], state.lineMax
        index = bisect_left(placeholders, first_line)
        limit = placeholders[index] if index < len(placeholders) else last_line
        if limit == first_line:
            return False
        state.lineMax = min(limit, last_line)  # the rule for paragraphs reads this, and not its argument
        matched = rule(state, first_line, min(limit, end_line), silent)
        state.lineMax = last_line
        return matched

    return limited


def _extract_blocks(state: StateCore) -> None:
    """Replace each block with a placeholder line, indented as it was so that it stays in its list or quotation."""
    lines = split_lines(state.src)
    kept: list[str] = []
    blocks = {}
    done = 0
    for block in _blocks(lines):
        kept += lines[done : block.start]
        blocks[len(kept)] = block
        kept.append(f"{block.prefix}{_PLACEHOLDER}\n")
        done = block.end
    state.src = "".join(kept + lines[done:])
    state.env["blocks"], state.env["placeholders"] = blocks, list(blocks)


def _blocks(lines: list[str]) -> Iterator[Block]:
    done = 0
    for fenced in fenced_blocks(lines):
        yield from _unfenced(lines, done, fenced.start)
        yield Block(fenced.start, fenced.end, fenced.prefix, fenced.label, _between_fences(lines, fenced))
        done = fenced.end
    yield from _unfenced(lines, done, len(lines))


def _between_fences(lines: list[str], block: FencedBlock) -> str:
    code = lines[block.start + 1 : block.end - block.is_closed]
    last = lines[block.end - 1].rstrip().rstrip(block.fence[0])
    if block.is_closed and last.strip(" \t>"):  # the closing fence shares its line with code
        code.append(last + "\n")
    if quotes := block.prefix.count(">"):
        marks = re.compile(rf"(?:[ \t]*>){{{quotes}}} ?")
        code = [line[found.end() :] if (found := marks.match(line)) else line for line in code]
    indent = re.sub(r"\S", " ", block.prefix.rpartition(">")[2].removeprefix(" " if quotes else ""))
    return _without_margin(code, _margin([*code, indent + block.fence]))


def _unfenced(lines: list[str], start: int, end: int) -> Iterator[Block]:
    for first, last in unfenced_blocks(lines[start:end]):
        block = lines[start + first : start + last]
        margin = _margin(block)
        code = _without_margin(block, margin).removesuffix("\n") + "\n"
        if _ESCAPED_NAME.search(code) and code.count("_") == code.count(r"\_"):  # escaped for Markdown
            code = code.replace(r"\_", "_")
        yield Block(start + first, start + last, margin, "", code)


def _margin(lines: list[str]) -> str:
    """The indentation that all the lines share."""
    indents = [line[: len(line) - len(line.lstrip(" \t"))] for line in lines if line.strip()]
    shortest = min(indents, key=len, default="")
    return shortest if all(indent.startswith(shortest) for indent in indents) else ""


def _without_margin(lines: list[str], margin: str) -> str:
    return "".join(line.removeprefix(margin) for line in lines)


def _placeholder(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    if not (block := state.env["blocks"].get(line)):
        return False
    # A list marker or a quote mark that is indented too far to count as one.
    unread = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].removesuffix(_PLACEHOLDER)
    if silent:
        return not unread
    token = state.push("fence", "code", 0)
    token.info, token.content = unread + block.label, block.code
    state.line = line + 1
    return True


def _render(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    source, label = tokens[index].content, tokens[index].info
    shown = escape(source)
    if label.strip() and 0 < len(source) <= min(MAX_HIGHLIGHTED_BLOCK, MAX_HIGHLIGHTED_IN_ALL - env["highlighted"]):
        env["highlighted"] += max(len(source), 100)  # looking a language up has a cost too
        lexer = _lexer(label.split()[0][:30])
        pieces = list(lexer.get_tokens(source)) if lexer else []
        # Some lexers drop or change unexpected input, so highlight only if the text is intact.
        if "".join(text for _, text in pieces) == source.removesuffix("\n") + "\n":
            shown = pygments.format(pieces, HtmlFormatter(nowrap=True))
    return (
        f'<div class="code"><div class="code-bar"><span>{escape(label)}</span>'
        f'<button type="button" class="copy">Copy</button></div><pre><code>{shown}</code></pre></div>'
    )


@lru_cache(maxsize=128)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None
