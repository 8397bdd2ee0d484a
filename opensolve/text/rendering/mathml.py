"""Convert one LaTeX formula to MathML Core, the part of MathML that every browser shows.

The converter ignores what it does not know, and browsers ignore what is not Core. So its output is repaired where
possible and then checked, and a formula that would lose anything is refused.
"""

import html
import re
import unicodedata
from collections import Counter
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol

MAX_FORMULA = 4000
MAX_UNBROKEN = 12  # characters of an inline formula that fit on any line
MAX_PHANTOM = 3  # characters that may be hidden in order to line others up

_MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def|Declare)")
# Commands that restyle the page, or print one thing over another.
_UNSUPPORTED = re.compile(r"\\(?:class|style|href|(?:math)?[lrc]lap|shoveright|rule|f?colorbox|unicode)(?![A-Za-z])")
_NUMBERING = re.compile(r"\\label\{[^{}]*\}|\\no(?:number|tag)\b|\\(?:begin|end)\{(?:equation\*?|displaymath)\}")
_ROW_GAP = re.compile(r"(?<=\\\\)\[-?[\d.]+ ?[a-z]{2}\]")
# The converter supports few environments, so others are mapped to the nearest one.
_ALIGNED = re.compile(r"\\(begin|end)\{(?:align|aligned|eqnarray|flalign)\*?\}")
_CENTRED = re.compile(r"\\(begin|end)\{(?:gather|gathered|multline)\*?\}")
_ENVIRONMENT = re.compile(r"\\begin\s*\{(?!(?:[pbBvV]?matrix|smallmatrix|array|cases|split|align)\*?\})")
# What is not meant to be seen: the names of commands, and arguments that give a layout, a size or a colour.
_UNSEEN = re.compile(
    r"\\begin\{array\}\s*\{[lcr| ]*\}|\\(?:begin|end|hspace|mspace|(?:text)?color)\s*\{[^{}]*\}"
    r"|\\(?:m?kern|[hm]skip)\s*-?[\d.]+\s*[a-z]{2}|\\[A-Za-z]+|\\."
)
_MODEST_SIZE = re.compile(r"(?:\d?|-0?(?=\.))(?:\.\d+)?(?:em|ex|mu|pt|px)?|[a-z]+")

_TOKENS = ("mi", "mn", "mo", "mtext")
_SCRIPTED = {"msub": 2, "msup": 2, "msubsup": 3, "munder": 2, "mover": 2, "munderover": 3}
_ARGUMENTS = _SCRIPTED | {"mfrac": 2, "mroot": 2}
_COLOURS = ("red", "orange", "green", "blue", "purple")  # those that the stylesheet has, for light and dark
_BREAK_AFTER = frozenset("=<>≤≥≠≈≡→⇒⟹⇔+−×·⋅,;")


class Unfaithful(Exception):
    """The formula would not be shown as it was written."""


def to_mathml(latex: str, display: str) -> str | None:
    """Return None for a formula that is broken, too long or unsupported, or defines macros (a memory risk)."""
    if len(latex) > MAX_FORMULA or _MACRO.search(latex) or _UNSUPPORTED.search(latex):
        return None
    try:
        latex = _prepared(latex)
        formula = convert_to_element(latex, display=display)
        _repair(formula)
        _check_complete(latex, formula)
        if display == "inline" and _rough_width(formula) > MAX_UNBROKEN:
            _allow_line_breaks(formula)
        return tostring(formula, encoding="unicode")
    except Exception:  # the converter has a dozen unrelated errors for broken input
        return None


def _prepared(latex: str) -> str:
    latex = _ROW_GAP.sub("", _NUMBERING.sub("", latex)).replace("{dcases}", "{cases}")
    latex = re.sub(r"\\tag\b", r"\\qquad\\tag", latex)  # or its number would read as a factor
    latex = _CENTRED.sub(r"\\\1{matrix}", _ALIGNED.sub(r"\\\1{align*}", latex))
    latex = re.sub(r"(?<!\\)%", r"\\%", latex).strip()  # a model means per cent, where TeX would drop the line's rest
    bare = re.sub(r"\\[{}\\]", "", latex)
    if _ENVIRONMENT.search(latex) or bare.count("{") != bare.count("}"):
        raise Unfaithful
    if "\\\\" in latex and not re.search(r"\\(?:begin|substack)", latex):  # browsers break lines only in a table
        rows = "align*" if "&" in latex else "matrix"
        return rf"\begin{{{rows}}}{latex}\end{{{rows}}}"
    return latex


def _repair(element: Element) -> None:
    # The converter's own serialiser passes tags in \text{} through, so the text is left for ElementTree to escape.
    element.text = html.unescape(element.text or "")
    for child in element:
        _repair(child)
    for size in ("width", "linethickness"):
        if not _MODEST_SIZE.fullmatch(element.get(size, "")):
            del element.attrib[size]
    if element.tag in _TOKENS and len(element):
        element.tag = "mrow"
    elif element.tag in _TOKENS:
        _repair_token(element)
    elif element.tag in _ARGUMENTS:
        _repair_arguments(element)
    elif element.tag == "mtable":
        _draw_rules(element)
    elif element.tag == "mphantom" and len("".join(element.itertext())) > MAX_PHANTOM:
        raise Unfaithful
    if element.tag not in _ARGUMENTS:
        _repair_row(element)
    if colour := element.get("mathcolor"):
        if colour not in _COLOURS:
            raise Unfaithful
        element.set("class", colour)


def _repair_token(token: Element) -> None:
    text = token.text or ""
    if token.tag == "mtext":
        text = re.sub(r"\\([$%&#_])", r"\1", text)
    elif text.startswith("\\") and len(text) > 1:  # a command that the converter left as it was
        if not (symbol := convert_symbol(text)):
            raise Unfaithful
        text = chr(int(symbol, 16))
    elif (variant := token.get("mathvariant", "normal")) != "normal":
        text = "".join(_in_alphabet(character, variant) for character in text)
    token.text = text


def _in_alphabet(character: str, variant: str) -> str:
    """Map a character to Unicode's bold, double-struck or other form, since browsers ignore `mathvariant`."""
    name = re.sub(r"^(?:LATIN|GREEK) |LETTER ", "", unicodedata.name(character, ""))
    style = variant.upper().replace("BOLD-", "BOLD ").replace("-ITALIC", " ITALIC")
    # A few, such as the R of the real numbers, were in Unicode first and have shorter names.
    for candidate in (f"MATHEMATICAL {style} {name}", f"{style.replace('FRAKTUR', 'BLACK-LETTER')} {name}"):
        try:
            return unicodedata.lookup(candidate)
        except KeyError:
            continue
    return character


def _repair_arguments(element: Element) -> None:
    """Fix or refuse a wrong number of children, which a browser sets in a row, so a power looks like a product."""
    extra = len(element) - _ARGUMENTS[element.tag]
    is_bracketed = extra == 2 and element[0].tag == element[2].tag == "mo" and element[1].tag in ("mtable", "mfrac")
    if is_bracketed and element.tag in _SCRIPTED:  # the converter does not group a matrix or binomial with its brackets
        element[:3] = [_row(element[:3])]
    elif extra:
        raise Unfaithful
    if element.tag in ("mover", "munder") and element[1].text == "\N{HORIZONTAL BAR}":  # which would not stretch
        element.attrib = {"notation": "top" if element.tag == "mover" else "bottom"}
        element.tag = "menclose"
        del element[1]
    elif element.tag == "mover" and element[1].text in ("^", "~", "¯", "˙", "¨", "→"):
        element.set("accent", "true")


def _repair_row(row: Element) -> None:
    children: list[Element] = []
    for child in row:
        if child.get("linebreak"):
            raise Unfaithful
        previous = children[-1] if children else Element("none")
        if previous.tag == "mpadded" and "".join(previous.itertext()) == "\N{BIG SOLIDUS}":  # from \not
            if not child.text:
                raise Unfaithful
            child.text = unicodedata.normalize("NFC", child.text + "\N{COMBINING LONG SOLIDUS OVERLAY}")
            children.pop()
        elif (_is_function(previous) and child.tag != "mo") or (_is_function(child) and previous.tag in ("mi", "mn")):
            children.append(Element("mspace", width="0.167em"))  # or "sin x" would read "sinx"
        children.append(child)
    row[:] = children


def _is_function(element: Element) -> bool:
    name = element[0] if element.tag in _SCRIPTED else element
    return name.tag == "mi" and bool(re.fullmatch("[A-Za-z]{2,}", name.text or ""))


def _draw_rules(table: Element) -> None:
    """Add the classes with which the stylesheet draws the lines of an augmented matrix or a truth table."""
    columns, rows = table.get("columnlines", "").split(), table.get("rowlines", "").split()
    for row_number, row in enumerate(table):
        for number, cell in enumerate(row):
            sides = {"rule-right": columns[number : number + 1], "rule-below": rows[row_number : row_number + 1]}
            if drawn := [side for side, line in sides.items() if line not in ([], ["none"])]:
                cell.set("class", " ".join(drawn))


def _check_complete(latex: str, formula: Element) -> None:
    """Check that every letter and digit of the source is shown, and that no column separator (&) is."""
    written = Counter(filter(str.isalnum, unicodedata.normalize("NFKD", _UNSEEN.sub("", latex))))
    shown = Counter(unicodedata.normalize("NFKD", "".join(formula.itertext())))
    if written - shown or (shown["&"] > latex.count(r"\&") and "\\begin" in latex):
        raise Unfaithful


def _rough_width(formula: Element) -> int:
    """The formula's approximate width in characters."""
    return sum(3 if element.tag == "mspace" else len(element.text or "") for element in formula.iter())


def _allow_line_breaks(formula: Element) -> None:
    """Browsers never break a formula, so it is cut after its outermost operators into parts that can wrap."""
    parts: list[list[Element]] = [[]]
    for child in formula[0]:
        parts[-1].append(child)
        if child.tag == "mo" and child.text in _BREAK_AFTER and len(parts[-1]) > 1:
            child.set("form", "infix")
            parts.append([])
    formula[:] = [_row(part) for part in parts if part]
    for row in formula:
        row.set("class", "part")


def _row(children: list[Element]) -> Element:
    row = Element("mrow")
    row.extend(children)
    return row
