"""Markdown with highlighted code and maths. Raw HTML stays text, and the sanitiser has the last word."""

import re
from contextlib import suppress
from html import escape
from typing import Any

import nh3
from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from opensolve.rendering.maths import maths_plugin
from opensolve.text import edit_prose

MAX_HIGHLIGHTED = 10_000  # characters; some lexers are slow on long, odd input

_HTML = "a blockquote br button code div em h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul"
_MATHML = (
    "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup mtable mtd "
    "mtext mtr munder munderover"
)
_MATHML_ATTRIBUTES = "accent columnalign display displaystyle fence form linethickness mathvariant stretchy width"
_sanitiser = nh3.Cleaner(
    tags={*_HTML.split(), *_MATHML.split()},
    attributes={tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML.split()}
    | {"a": {"href"}, "ol": {"start"}, "span": {"class"}, "div": {"class"}, "button": {"class", "type"}},
    set_tag_attribute_values={"pre": {"tabindex": "0"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="nofollow noopener noreferrer ugc",
)

# CommonMark does not close bold after Chinese punctuation when a character follows at once.
_CHINESE_BOLD = re.compile(r"\*\*([^*`\n]{1,200}?)([：。，！？；、）」”]{1,3})\*\*(?=\w)")


def render_markdown(text: str) -> str:
    text = edit_prose(text, lambda prose: _CHINESE_BOLD.sub(r"**\1**\2", prose))
    return _sanitiser.clean(_parser.render(text))


def _code(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    source = tokens[index].content
    language = (tokens[index].info.split() or [""])[0][:30]
    shown = escape(source)
    if language and len(source) <= MAX_HIGHLIGHTED:
        with suppress(ClassNotFound):
            shown = highlight(source, get_lexer_by_name(language, stripnl=False), HtmlFormatter(nowrap=True))
    return (
        f'<div class="code"><div class="code-bar"><span>{escape(language)}</span>'
        f'<button type="button" class="copy">Copy</button></div><pre><code>{shown}</code></pre></div>'
    )


def _image(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """An image would tell its host who is reading, so it becomes a link."""
    image = tokens[index]
    return f'<a href="{escape(image.attrGet("src") or "")}">[image: {escape(image.content or "untitled")}]</a>'


def _heading(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """The page's own headings take the first two levels."""
    token = tokens[index]
    return f"<{'/' if token.nesting < 0 else ''}h{min(int(token.tag[1]) + 2, 6)}>"


_parser = MarkdownIt("js-default", {"breaks": True, "maxNesting": 20}).use(maths_plugin)
_parser.add_render_rule("fence", _code)
_parser.add_render_rule("code_block", _code)
_parser.add_render_rule("image", _image)
_parser.add_render_rule("heading_open", _heading)
_parser.add_render_rule("heading_close", _heading)
