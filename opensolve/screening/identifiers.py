"""Card and Chinese ID numbers, which carry their own check digits."""

import re
from datetime import date

NUMBER_END = r"(?![0-9_]|(?!x\d|ext)[A-Za-z]|[.-]\d)"
_CARD_FORMS = [
    re.compile(f"(?:{form}){NUMBER_END}", re.ASCII)
    for form in (r"\d{4}(?:[ -]\d{4}){3}[ -]\d{3}", r"\d{4}(?:[ -]\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{4,5}|\d{14,19}")
]
_ISSUED = re.compile(
    r"4\d{15}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|35[2-8]\d{13}|3(?:0[0-5]|[68]\d)\d{11}"
    r"|(?:6011|64[4-9]\d|65\d\d)\d{12}|62\d{14}(?:\d{3})?"
)
# Those that payment providers publish for testing, unless they are too repetitive to be taken for real anyway.
_TEST_CARDS = frozenset(
    "4012888888881881 4000056655665556 4917610000000000 5200828282828210 2223003122003222 2223000048400011 "
    "5425233430109903 378282246310005 371449635398431 378734493671000 30569309025904 38520000023237 36227206271667 "
    "6011000990139424 6011981111111113 3530111333300000 3566002020360505 4444333322221111".split()
)
_CHINESE_ID = re.compile(
    r"(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])\d{4}[ -]?((?:19|20)\d\d) ?(\d\d)(\d\d)[ -]?\d{3}"
    rf"(?:\d{NUMBER_END}|[Xx](?![A-Za-z0-9]))",
    re.ASCII,
)


def digits_of(value: str) -> str:
    return re.sub(r"[^0-9]", "", value)


def match_card(text: str, start: int) -> re.Match[str] | None:
    for form in _CARD_FORMS:
        if card := form.match(text, start):
            digits = digits_of(card[0])
            if _ISSUED.fullmatch(digits) and _passes_luhn(digits) and not _is_test_card(digits):
                return card
    return None


def match_chinese_id(text: str, start: int) -> re.Match[str] | None:
    if not (number := _CHINESE_ID.match(text, start)):
        return None
    try:
        date(*map(int, number.groups()))
    except ValueError:
        return None
    total = sum(int(digit) * 2 ** (17 - place) for place, digit in enumerate(digits_of(number[0])[:17]))
    return number if number[0][-1].upper() == "10X98765432"[total % 11] else None


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(digits[::-1])) % 10 == 0


def _is_test_card(digits: str) -> bool:
    return digits in _TEST_CARDS or len(set(digits)) <= 3 or "0000000" in digits
