"""Even out habits of format that could mark an author, without changing what a reader sees."""

import re

_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff\U000e0000-\U000e007f]")
_BULLET = re.compile(r"^([ \t]{0,8})[*+•] {1,3}(?=\S)(?!\* \*)")
_LIST_ITEM = re.compile(r"(?:[-*+•]|\d{1,9}[.)]) ")
_FORMULA_OPENS = re.compile(r"\$\$|(?<!\\)\\\[|\\begin\{")
_FORMULA_CLOSES = re.compile(r"\\\]|\\end\{")


def plain_characters(text: str) -> str:
    return _INVISIBLE.sub("", text).replace("\u00a0", " ").replace("\u202f", " ")


def even_out(prose: str) -> str:
    *lines, unfinished = plain_characters(prose).split("\n")
    lines = _with_dashes([*(line.rstrip() for line in lines), unfinished])
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def _with_dashes(lines: list[str]) -> list[str]:
    """Only bullets change. In a formula, in indented code or in a bare diff, a dash would change the meaning."""
    edited = []
    in_list = in_formula = False
    for line in lines:
        is_indented = line.startswith((" ", "\t"))
        if line and not is_indented:
            in_list = bool(_LIST_ITEM.match(line))
        is_bullet = in_list if is_indented else not line.startswith("+")
        edited.append(_BULLET.sub(r"\1- ", line) if is_bullet and not in_formula else line)
        if in_formula:
            in_formula = bool(line) and "$$" not in line and not line.endswith("\\]")
        else:
            in_formula = len(_FORMULA_OPENS.findall(line)) % 2 == 1 and not _FORMULA_CLOSES.search(line)
    return edited
