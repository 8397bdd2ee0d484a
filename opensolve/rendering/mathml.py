"""One LaTeX formula as MathML."""

import html
import re
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element

MAX_FORMULA = 4000

_MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def|Declare)")
_NUMBERING = re.compile(r"\\label\{[^{}]*\}|\\no(?:number|tag)\b|\\(?:begin|end)\{equation\*?\}")
# The converter lays out few environments, so others borrow the nearest.
_ALIGNED = re.compile(r"\\(begin|end)\{(?:align|aligned|eqnarray)\*?\}")
_CENTRED = re.compile(r"\\(begin|end)\{(?:gather|gathered|multline)\*?\}")
_MODEST_SIZE = re.compile(r"-?\d?(?:\.\d+)?(?:em|ex|mu|pt|px)?|[a-z]+")


def to_mathml(latex: str, display: str) -> str | None:
    """None if the formula is broken, too long, or defines macros, which can grow exponentially."""
    if len(latex) > MAX_FORMULA or _MACRO.search(latex):
        return None
    latex = _CENTRED.sub(r"\\\1{matrix}", _ALIGNED.sub(r"\\\1{align*}", _NUMBERING.sub("", latex)))
    try:
        formula = convert_to_element(latex.strip(), display=display)
        for element in formula.iter():
            _tidy(element)
        return ElementTree.tostring(formula, encoding="unicode")
    except Exception:  # it has a dozen unrelated errors for broken input
        return None


def _tidy(element: ElementTree.Element) -> None:
    # The converter's own serialiser passes tags in \text{} through, so the text is left for ElementTree to escape.
    element.text = html.unescape(element.text or "")
    if element.tag == "mtext":
        element.text = re.sub(r"\\([$%&#_])", r"\1", element.text)
    for size in ("width", "linethickness"):
        if not _MODEST_SIZE.fullmatch(element.get(size, "")):
            del element.attrib[size]
