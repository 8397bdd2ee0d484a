"""Tell phone numbers from other numbers, by their shape or by the words before them."""

import re

from opensolve.screening.identifiers import NUMBER_END, digits_of


def _form(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?:{pattern}){NUMBER_END}", re.ASCII)


_NEXT_DIGIT = r"(?:(?:[ .-]| ?\(|\)[ -]?)?\d)"
_NORTH_AMERICAN = _form(
    r"\+1[ .-]?\(?[2-9]\d\d\)?[ .-]?[2-9]\d\d[ .-]?\d{4}"
    r"|(?:1[ .-]?)?(?:\([2-9]\d\d\)[ -]?[2-9]\d\d[ .-]?|[2-9]\d\d(?:[ -][2-9]\d\d-|\.[2-9]\d\d\.))\d{4}"
)
_CHINESE_MOBILE = _form(r"(?:\(?(?:\+|00)?86\)?[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}")
_INTERNATIONAL = _form(rf"(?!\+\d{{1,10}}(?![ .(-]?\d| \())\(?\+[2-9]{_NEXT_DIGIT}{{9,14}}")
_NATIONAL = _form(
    r"(?:\(0[1-9]\d{0,3}\) ?|0[1-9]\d{0,3}[ -])(?:\d{3,4}[ -]\d{3,4}|\d{6,8})|0[1-9](?:[ .-]\d\d){4}"
    r"|\([1-9]\d\) ?9?\d{4}-\d{4}"
)
_ANY = _form(rf"\(?\+?\d{_NEXT_DIGIT}{{6,12}}")
_CUE = re.compile(
    r"(?:(?<![a-z])(?:tel|tél|(?:tele|cell)?phone|telefon|teléfono|mobile|cell|fax|call|dial|whatsapp|my number"
    r"|(?:text|reach|contact|ring) (?:me|us))"
    r"(?:[ _-]?(?:me|us|him|her|them|back|at|on|is|number|num|no)){0,3}"
    r"|(?:电话|電話|手机|手機|致电|拨打|联系|座机|传真)(?:号码|號碼|号|方式|我|是|为|打){0,3})"
    r"\Z",
    re.IGNORECASE,
)
_AFTER_CUE = " \t\r\n:=.\"'*#>-"
_OTHER_NUMBER = re.compile(
    r"[+-]?\d+\.\d+$|\d{1,3}(?:\.\d{1,3}){3}$|(?:19|20)\d\d[.-]\d\d?[.-]\d\d?\b|\d\d?[.-]\d\d?[.-](?:19|20)\d\d\b"
    r"|(?:19|20)\d\d-(?:19|20)\d\d$|[01 ]+$"
)
_ARITHMETIC = re.compile(r"(?:[=^%<×÷]|[ \d][*/+-]) ?\Z")
# Toll-free, reserved for fiction, or plainly made up.
_PUBLIC = re.compile(
    r"1?(?:8(?:00|33|44|55|66|77|88)|555)\d{7}|(?:1?\d{3})?55501\d\d|400\d{7}|(?:0|44|49)80[08]\d{6,7}"
    r"|(?:0|440?)(?:7700900|2079460)\d{3}|0?1?1234567(?:8|89|890)?|0?9876543210?|5551234|\d*0{6}"
)


def match_phone(text: str, start: int, before: str) -> re.Match[str] | None:
    """The number that starts here. Words after it never count, as a stream would have shown the number by then."""
    if number := _NORTH_AMERICAN.match(text, start):
        is_plain = True
    elif number := _CHINESE_MOBILE.match(text, start):
        # Eleven bare digits may as well be a sum, or a size in bytes.
        is_plain = not number[0].isdigit() or not (_ARITHMETIC.search(before) or int(number[0]) % 4096 == 0)
    elif number := _INTERNATIONAL.match(text, start) or _NATIONAL.match(text, start):
        is_plain = len(digits_of(number[0])) >= 10
    elif number := _ANY.match(text, start):
        is_plain = False
    else:
        return None
    if not (is_plain or _follows_cue(before)) or _OTHER_NUMBER.match(number[0]):
        return None
    digits = digits_of(number[0])
    return None if _PUBLIC.fullmatch(digits) or len(set(digits)) <= 2 else number


def phone_identity(value: str) -> str:
    """The same digits with and without a country code or a trunk prefix."""
    return digits_of(value)[-9:]


def _follows_cue(before: str) -> bool:
    words = before.rstrip(_AFTER_CUE)
    return words[-1:].isalpha() and bool(_CUE.search(words))  # the first test spares tables of numbers the search
