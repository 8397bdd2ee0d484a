"""Render Markdown with highlighted code and maths. Raw HTML stays text, and all output is sanitised."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import Any

import nh3
from markdown_it.token import Token

from opensolve.text.rendering.blocks import blocks_plugin
from opensolve.text.rendering.code import code_plugin
from opensolve.text.rendering.emphasis import emphasis_plugin
from opensolve.text.rendering.inline import Parser, inline_plugin
from opensolve.text.rendering.maths import maths_plugin
from opensolve.text.rendering.tables import tables_plugin
from opensolve.text.untrusted import storable

MAX_TITLE = 200
RECENT_TEXTS = 16  # an answer is screened, masked, and shown in each language, all within moments

_HTML = "a blockquote br button code div em h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul"
_MATHML = (
    "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup mtable mtd "
    "mtext mtr munder munderover"
)
_MATHML_ATTRIBUTES = (
    "accent class columnalign display displaystyle fence form linethickness mathvariant notation scriptlevel stretchy "
    "width"
)
_sanitiser = nh3.Cleaner(
    tags={*_HTML.split(), *_MATHML.split()},
    attributes={tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML.split()}
    | {"a": {"href"}, "ol": {"start", "class"}, "ul": {"class"}, "li": {"value"}}
    | {"span": {"class"}, "div": {"class"}, "button": {"class", "type"}},
    set_tag_attribute_values={"pre": {"tabindex": "0"}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",  # an answer must not link to this site's own routes
    link_rel="nofollow noopener noreferrer ugc",
)

_NO_MARKUP = re.compile(r"[^\W\d_][^\\*_~&`<\[$\n\r\x00\ud800-\udfff]*(?<!\s)")


@lru_cache(maxsize=RECENT_TEXTS)
def render_markdown(text: str) -> str:
    return _html(_parse(storable(text)))


def render_title(title: str) -> str:
    """A title from `split_title`, with no paragraph around it."""
    return _html(_parse(storable(title))[1:2])


def split_title(text: str) -> tuple[str, str]:
    """Split a text into its first line and the rest. The title is empty if that line is long or opens a block."""
    title, _, rest = text.partition("\n")
    if len(title) > MAX_TITLE:
        return "", text
    alone = _first_line(title)
    if not alone or alone != _first_line(text) or any(kind == "maths" and info == "block" for kind, info, _ in alone):
        return "", text
    return title.strip(), rest.lstrip("\r\n").rstrip()


def _first_line(text: str) -> list[tuple[str, str, str]]:
    """The parts of the first line, if the text opens with a paragraph."""
    tokens = _parse(storable(text))
    if not tokens or tokens[0].type != "paragraph_open":
        return []
    parts = takewhile(lambda part: not part.type.endswith("break") or part.markup, tokens[1].children or [])
    return [(part.type, part.info, part.content) for part in parts]


def plain_text(text: str) -> str:
    """The text as a reader sees it, without the emphasis, escapes and entities that can split a word."""
    if _NO_MARKUP.fullmatch(text):  # a fast path for most ballots' reasons, since parsing is slow
        return text
    return "\n".join(filter(None, map(_text_of, _parse(storable(text)))))


def _text_of(block: Token) -> str:
    if block.type == "fence" and block.info:
        return f"{block.info}\n{block.content}"
    return "".join("\n" if part.type.endswith("break") else part.content for part in block.children or [block])


def _html(tokens: list[Token]) -> str:
    return _sanitiser.clean(_parser.renderer.render(tokens, _parser.options, {"highlighted": 0}))


@lru_cache(maxsize=RECENT_TEXTS)
def _parse(text: str) -> list[Token]:
    return _parser.parse(text)


def _heading(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """Shift headings down by two levels, because the page's own headings use h1 and h2."""
    token = tokens[index]
    return f"<{'/' if token.nesting < 0 else ''}h{min(int(token.tag[1]) + 2, 6)}>"


_parser = Parser("js-default", {"breaks": True, "maxNesting": 20})
for plugin in (code_plugin, blocks_plugin, tables_plugin, inline_plugin, emphasis_plugin, maths_plugin):
    _parser.use(plugin)
_parser.add_render_rule("heading_open", _heading)
_parser.add_render_rule("heading_close", _heading)
