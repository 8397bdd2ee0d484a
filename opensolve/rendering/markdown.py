"""Markdown with highlighted code and maths. Raw HTML stays text, and the sanitiser has the last word."""

import re
from functools import lru_cache
from html import escape
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from opensolve.rendering.dialect import dialect_plugin
from opensolve.rendering.maths import maths_plugin, protect_bars
from opensolve.text import edit_prose, storable

# In characters. Some lexers are slow on long, odd input.
MAX_HIGHLIGHTED_BLOCK = 10_000
MAX_HIGHLIGHTED_IN_ALL = 30_000
RECENT_TEXTS = 16  # an answer is screened, masked, and shown in each language, all within moments

_HTML = "a blockquote br button code div em h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul"
_MATHML = (
    "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup mtable mtd "
    "mtext mtr munder munderover"
)
_MATHML_ATTRIBUTES = (
    "accent columnalign display displaystyle fence form linethickness mathvariant notation stretchy width"
)
_sanitiser = nh3.Cleaner(
    tags={*_HTML.split(), *_MATHML.split()},
    attributes={tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML.split()}
    | {"a": {"href"}, "ol": {"start"}, "span": {"class"}, "div": {"class"}, "button": {"class", "type"}},
    set_tag_attribute_values={"pre": {"tabindex": "0"}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",  # an answer has no business linking to this site's own routes
    link_rel="nofollow noopener noreferrer ugc",
)

_TABLE_ROW = re.compile(r"^ {0,3}\|[^`\n]*$", re.MULTILINE)
_NO_MARKUP = re.compile(r"[^\W\d_][^\\*_~&`<\[$\n\r\x00\ud800-\udfff]*(?<!\s)")


@lru_cache(maxsize=RECENT_TEXTS)
def render_markdown(text: str) -> str:
    text = edit_prose(storable(text), lambda prose: _TABLE_ROW.sub(lambda row: protect_bars(row[0]), prose))
    return _sanitiser.clean(_parser.renderer.render(_parse(text), _parser.options, {"highlighted": 0}))


def plain_text(text: str) -> str:
    """What a reader sees: without emphasis, escapes and entities, any of which can split a word in the source."""
    if _NO_MARKUP.fullmatch(text):  # as most reasons are, and parsing is slow
        return text
    blocks = [token.children or [token] for token in _parse(storable(text)) if token.content]
    return "\n".join(
        "".join("\n" if part.type.endswith("break") else part.content for part in block) for block in blocks
    )


@lru_cache(maxsize=RECENT_TEXTS)
def _parse(text: str) -> list[Token]:
    return _parser.parse(text)


def _code(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    source = tokens[index].content
    language = (tokens[index].info.split() or [""])[0][:30]
    shown = escape(source)
    if language and 0 < len(source) <= min(MAX_HIGHLIGHTED_BLOCK, MAX_HIGHLIGHTED_IN_ALL - env["highlighted"]):
        env["highlighted"] += max(len(source), 100)  # looking a language up has a cost too
        if lexer := _lexer(language):
            shown = highlight(source, lexer, HtmlFormatter(nowrap=True))
    return (
        f'<div class="code"><div class="code-bar"><span>{escape(language)}</span>'
        f'<button type="button" class="copy">Copy</button></div><pre><code>{shown}</code></pre></div>'
    )


@lru_cache(maxsize=128)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


def _image(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """An image would tell its host who is reading, so it becomes a link."""
    image = tokens[index]
    return f'<a href="{escape(image.attrGet("src") or "")}">[image: {escape(image.content or "untitled")}]</a>'


def _heading(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """The page's own headings take the first two levels."""
    token = tokens[index]
    return f"<{'/' if token.nesting < 0 else ''}h{min(int(token.tag[1]) + 2, 6)}>"


_parser = MarkdownIt("js-default", {"breaks": True, "maxNesting": 20}).use(dialect_plugin).use(maths_plugin)
# A link's definition is text that judges read and people do not see, and each use of it repeats its whole address.
_parser.disable("reference")
_parser.add_render_rule("fence", _code)
_parser.add_render_rule("code_block", _code)
_parser.add_render_rule("image", _image)
_parser.add_render_rule("heading_open", _heading)
_parser.add_render_rule("heading_close", _heading)
