"""Normalise formatting habits that could identify an author, without changing what a reader sees."""

import re

from opensolve.text.untrusted import INLINE_CODE

_FLAG = "\U0001f3f4[\U000e0020-\U000e007f]{1,8}"  # the flag of Scotland is spelt with invisible characters
_ODD_CHARACTER = re.compile(
    f"{INLINE_CODE.pattern}|{_FLAG}|(?P<space>[\u00a0\u202f])|(?P<invisible>[\u00ad\u200b\u2060\ufeff\U000e0000-\U000e007f])"
)
_BULLET = re.compile(r"^([ \t]{0,8})[*+•] {1,3}(?=\S)")
_LIST_ITEM = re.compile(r"(?:[-*+•]|\d{1,9}[.)]) ")
_CRON_LINE = re.compile(r"\*(?: [\d*/,-]{1,20}){2}")
_CODE_OR_SUM = re.compile(r"^(?:[\s$+]|(?:import|def|class|git) |[^a-zA-Z\x80-\U0010ffff]+$)| = |[{}(;\\] *$")
# What opens a formula or a comment, which may hold blank lines, and what closes it.
_BLOCKS = {"$$": "$$", "\\[": "\\]", "\\begin{": "\\end{", "/*": "*/"}
_BLOCK_OPENS = re.compile(r"\$\$|(?<!\\)\\\[|\\begin\{|(?<!\S)/\*")


def trim(text: str) -> str:
    """Like `strip`, but a text that begins with indented code keeps its indentation."""
    text = text.rstrip()
    start = len(text) - len(text.lstrip())
    indented = text[text.rfind("\n", 0, start) + 1 :]
    return indented if indented.startswith(("    ", "\t")) or re.match(r" .*\n ", indented) else text[start:]


def normalise_format(prose: str) -> str:
    """Turn bullets into dashes and remove extra white space, except in formulas and unfenced code."""
    *lines, unfinished = _ODD_CHARACTER.sub(_plain, prose).split("\n")
    edited: list[str] = []
    in_list = is_literal = False
    awaited = ""
    for number, line in enumerate([*lines, unfinished]):
        if line.strip():
            follows_literal = is_literal and bool(edited[-1].strip())
            if not line.startswith((" ", "\t")):
                is_item = bool(_LIST_ITEM.match(line)) and not line.startswith("+")  # which may begin a line of a diff
                in_list = is_item and (in_list or not (follows_literal or _is_sum(line)))
            is_literal = bool(awaited) or (not in_list and (follows_literal or _is_code_or_sum(line)))
            awaited = _still_awaited(line, awaited)
        if is_literal:
            edited.append(line)
        elif number == len(lines):
            edited.append(_BULLET.sub(r"\1- ", line))
        elif line.strip() or edited[-1:] != [""]:
            edited.append(_BULLET.sub(r"\1- ", line).rstrip(" \t"))
    return "\n".join(edited)


def _plain(found: re.Match[str]) -> str:
    return " " if found["space"] else "" if found["invisible"] else found[0]


def _is_sum(line: str) -> bool:
    """Whether what looks like a bullet is a sign: in a sum or a crontab."""
    return bool(_CRON_LINE.match(line)) or not any(map(str.isalpha, line))


def _is_code_or_sum(line: str) -> bool:
    return bool(_CODE_OR_SUM.search(line) or _CRON_LINE.match(line)) and not line.startswith(("$$", "---"))


def _still_awaited(line: str, awaited: str) -> str:
    """The delimiter that is still needed to close a formula or a comment after this line, if any."""
    if awaited:
        return "" if awaited in line else awaited
    opened = _BLOCK_OPENS.search(line)
    return _BLOCKS[opened[0]] if opened and _BLOCKS[opened[0]] not in line[opened.end() :] else ""
