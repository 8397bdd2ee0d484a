"""Tell emphasis from the stars and underscores of products, pointers, globs and names. Doubtful ones stay text."""

import re
from collections import Counter

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.rules_inline.state_inline import Delimiter

_UNSPACED = re.compile("[\u0e00-\u0e7f\u3001-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uffef]")
_OPERAND_END = re.compile(r"[A-Za-z0-9\u0370-\u03ff²³)\]}%]")
_NAME = re.compile(r"__(?![A-Z][a-z]+__)[A-Za-z0-9]\w{0,80}__(?![^\W_])|_{1,2}[A-Za-z0-9]{1,80}_[A-Za-z0-9]\w{0,80}")
_PART_OF_A_WORD = re.compile(r"\*\*([A-Za-z0-9]{1,60})\*\*")
_TYPE = re.compile(r"[\s(](?:char|int|void|float|double|bool|FILE|\w+_t)\Z")
_ARGUMENTS = re.compile(r"\*args\b(?!\*(?!\*))|\*\*kwargs\b(?!\*\*)")


def emphasis_plugin(md: MarkdownIt) -> None:
    md.inline.ruler.at("emphasis", _emphasis)
    md.inline.ruler2.before("balance_pairs", "equal_runs", _pair_equal_runs)


def _emphasis(state: StateInline, silent: bool) -> bool:
    text, start = state.src, state.pos
    if silent or text[start] not in "*_":
        return False
    if literal := _NAME.match(text, start, state.posMax) or _ARGUMENTS.match(text, start, state.posMax):
        state.push("text", "", 0).content = literal[0]
        state.pos = literal.end()
        return True
    if word := _bold_part_of_a_word(text, start, state.posMax):
        state.push("strong_open", "strong", 1)
        state.push("text", "", 0).content = word[1]
        state.push("strong_close", "strong", -1)
        state.pos = word.end()
        return True
    emphasis.tokenize(state, silent)
    is_pointer = _TYPE.search(text[max(start - 12, 0) : start])
    run = text[start : state.pos]
    before, after = text[max(start - 2, 0) : start].rjust(2), text[state.pos : state.pos + 1] or " "
    for delimiter in state.delimiters[-len(run) :]:
        if run == "**" and _UNSPACED.search(before[-1] + after):
            # CommonMark wants a space beside bold that starts or ends with punctuation, and Chinese has no spaces.
            delimiter.open, delimiter.close = not after.isspace(), not before[-1].isspace()
        elif run == "**" and before[-1] == ":" and after.isalnum():  # a label, as in **Note:**Text
            delimiter.close = True
        else:
            delimiter.open = delimiter.open and _may_open(run, before, after)
            delimiter.close = delimiter.close and _may_close(run, before[-1], after) and not (is_pointer and run == "*")
    return True


def _bold_part_of_a_word(text: str, start: int, end: int) -> re.Match[str] | None:
    """Match bold as in **N**orth, un**believ**able or 555**0100**123, but not the powers x**y**z and 2**3**4."""
    found = _PART_OF_A_WORD.match(text, start, end)
    if not found:
        return None
    before, after = text[max(start - 2, 0) : start].rjust(2), text[found.end() : found.end() + 2].ljust(2)
    if not before[-1].isalnum():
        return found if after[0].isalnum() and before[-1] not in "*)]" else None
    is_word = found[1].isalpha() and before[-1].isalpha() and (before.isalpha() or after.isalpha() or len(found[1]) > 1)
    return found if is_word or len(found[1]) > 2 else None


def _may_open(run: str, before: str, after: str) -> bool:
    last = before[-1]
    if (
        len(run) > 3
        or _OPERAND_END.match(last)
        or last == "\\"
        or after in ",;)]}"
        or (last == after and last in "'\"")
    ):
        return False
    if (
        before[0] == run[0] and not last.isalnum() and after.isalnum()
    ):  # straight after other emphasis, as in *and*/*or*
        return True
    if len(run) > 1:
        return last != "/"
    return not (last.isalnum() or last in "./=+^<&|!?" or after in "./=")


def _may_close(run: str, before: str, after: str) -> bool:
    if (
        len(run) > 3
        or before in "([{"
        or (before == after and before in "'\"/")
        or (after.isascii() and after.isalnum())
    ):
        return False
    return len(run) > 1 or not (before in "/\\" or after in "([{=")


def _pair_equal_runs(state: StateInline) -> None:
    """Pair only runs of equal length. CommonMark lets * close half of **, which eats the star in **a *pointer**."""
    nested = (meta["delimiters"] for meta in state.tokens_meta if meta and "delimiters" in meta)
    for delimiters in (state.delimiters, *nested):
        for marker in b"*_":
            _pair([delimiter for delimiter in delimiters if delimiter.marker == marker])


def _pair(delimiters: list[Delimiter]) -> None:
    """There is a delimiter for each character of a run. A run of three pairs with any other, as in **a *b***."""
    unclosed: list[Delimiter] = []
    lengths: Counter[int] = Counter()
    start = 0
    while start < len(delimiters):
        length = delimiters[start].length
        run, start = delimiters[start : start + length], start + length
        for delimiter in run:
            delimiter.close = delimiter.close and bool(unclosed if length == 3 else lengths[length] or lengths[3])
            while delimiter.close:
                opener = unclosed.pop()
                lengths[opener.length] -= 1
                if opener.length == length or 3 in (opener.length, length):
                    break
                opener.open = False
        for delimiter in run:
            if delimiter.open and not delimiter.close:
                unclosed.append(delimiter)
                lengths[length] += 1
