"""Block rules for lists, headings and quotations, where strict CommonMark would drop some of what a model wrote."""

import re

from markdown_it import MarkdownIt, rules_block
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

from opensolve.text.rendering.code import up_to_code

# Starts of lines that look like markup and are not: a comparison, a Python prompt, a cron schedule, a padded number.
_NOT_MARKUP = re.compile(r">[=\d]|>>> |\* (?:[*\d][*\d/,-]* +){3}[*\d]|0\d+[.)]")
_SENTENCE = re.compile(r"[A-Z][a-z]* (?:[^\s=;{}]++ ++){3,}[^\s=;{}]*[.?!] *")


def blocks_plugin(md: MarkdownIt) -> None:
    rules = md.block.ruler
    rules.at("code", up_to_code(_indented_code))
    rules.at("blockquote", _if_markup(rules_block.blockquote), {"alt": ["paragraph", "blockquote", "list"]})
    rules.at("hr", _if_markup(rules_block.hr), {"alt": ["paragraph", "blockquote", "list"]})
    rules.at("list", _if_markup(rules_block.list_block), {"alt": ["paragraph", "blockquote"]})
    rules.at("lheading", up_to_code(_underlined_heading))
    rules.at("paragraph", up_to_code(rules_block.paragraph))
    # Link definitions stay text: they would be invisible, and each use of one would repeat its whole URL.
    md.disable("reference")
    md.core.ruler.push("list_markers", _keep_list_markers)


def line_text(state: StateBlock, line: int) -> str:
    """A line's text, without the indentation and markers of the list or quotation that holds it."""
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _if_markup(rule: RuleFuncBlockType) -> RuleFuncBlockType:
    def checked(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
        # The parser drops whatever is nested beyond its limit, and a list takes two levels.
        if state.level + 2 >= state.md.options["maxNesting"]:
            return False
        if _NOT_MARKUP.match(state.src, state.bMarks[first_line] + state.tShift[first_line], state.eMarks[first_line]):
            return False
        return rule(state, first_line, end_line, silent)

    return checked


def _indented_code(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """The indented-code rule, except for a sentence, since a paragraph is sometimes indented as in a book."""
    return not _SENTENCE.fullmatch(line_text(state, first_line)) and rules_block.code(
        state, first_line, end_line, silent
    )


def _underlined_heading(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """The setext heading rule. Dashes under a sentence, a number or a paragraph are a horizontal rule instead."""
    text = line_text(state, first_line).rstrip()
    if text.endswith((".", "。", ";", ",")) or not any(map(str.isalpha, text)):
        return False
    return rules_block.lheading(state, first_line, min(end_line, first_line + 2), silent)


def _keep_list_markers(state: StateCore) -> None:
    """Keep each list item's written number, and keep a plus bullet as a plus, since it may be a sign."""
    lists = []
    for token in state.tokens:
        if token.type == "bullet_list_open" and token.markup == "+":
            token.attrSet("class", "plus")
        elif token.type == "ordered_list_open":
            lists.append((token, int(token.attrs.get("start", 1))))
        elif token.type == "ordered_list_close":
            lists.pop()
        elif token.type == "list_item_open" and token.info:
            (opening, expected), number = lists[-1], int(token.info)
            if number != expected:
                token.attrSet("value", number)
            if number > 99:
                opening.attrSet("class", "long-numbers")
            lists[-1] = opening, number + 1
