"""Find card, bank and identity numbers whose format is distinctive enough to need no keyword beside them.

Many check digits pass one random number in ten, so a run of digits alone is seldom enough.
"""

import re
from importlib import import_module
from typing import Literal

Kind = Literal["email", "phone", "card", "chinese_id", "id_number", "bank_account"]

NUMBER_END = r"(?![0-9_]|(?!x\d|ext)[A-Za-z]|[.-]\d)"
_ISSUED = re.compile(
    r"4\d{15}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|35[2-8]\d{13}|3(?:0[0-5]|[68]\d)\d{11}"
    r"|(?:6011|64[4-9]\d|65\d\d)\d{12}|62\d{14}(?:\d{3})?"
)
_IN_FOURS = re.compile(r"[2-6]\d{3}(?:[ -]\d{4}){3}")  # enough by itself, whoever issued the card
# Test cards that payment providers publish, apart from those that `is_card` already rejects as too repetitive.
_TEST_CARDS = frozenset(
    "4012888888881881 4000056655665556 4917610000000000 5200828282828210 2223003122003222 2223000048400011 "
    "5425233430109903 378282246310005 371449635398431 378734493671000 30569309025904 38520000023237 36227206271667 "
    "6011000990139424 6011981111111113 3530111333300000 3566002020360505 4444333322221111".split()
)
_MONTH_DAY = r"(?:0[1-9]|1[0-2]) ?(?:0[1-9]|[12]\d|3[01])"
# A kind, a form, and the modules of python-stdnum, one of which must accept the number.
_TABLE: list[tuple[Kind, str, str]] = [
    ("chinese_id", rf"[1-8]\d{{5}}[ -]?(?:19|20)\d\d ?{_MONTH_DAY}[ -]?\d{{3}}[\dXx]", "cn.ric"),
    ("card", r"\d{4}(?:[ -]\d{4}){3}[ -]\d{3}", "luhn"),
    ("card", r"\d{4}(?:[ -]\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{4,5}|\d{14,19}", "luhn"),
    ("id_number", r"\d{3}-\d\d-\d{4}", "us.ssn us.itin"),
    ("id_number", r"\d{3}\.\d{3}\.\d{3}-\d\d", "br.cpf"),
    ("id_number", r"\d\d?\.\d{3}\.\d{3}-[\dKk]", "cl.rut"),
    ("id_number", r"\d{8}-?[A-Z]|[XYZ]-?\d{7}-?[A-Z]", "es.dni es.nie"),
    ("id_number", r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]", "it.codicefiscale"),
    ("id_number", r"[12] \d\d \d\d \d[\dAB] \d{3} \d{3} \d\d", "fr.nir"),
    ("id_number", r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d", "be.nn be.bis"),
    ("id_number", r"756\.\d{4}\.\d{4}\.\d\d", "ch.ssn"),
    ("id_number", r"\d{6}[-A]\d{3}[A-Y]", "fi.hetu"),
    ("id_number", r"(?:19|20)?\d{6}-\d{4}", "se.personnummer"),
    ("id_number", r"\d{6}/\d{4}", "cz.rc"),
    ("id_number", r"\d{6}-\d{7}", "kr.rrn"),
    ("id_number", r"\d{6}-\d\d-\d{4}", "my.nric"),
    ("id_number", r"\d{5}-\d{7}-\d", "pk.cnic"),
    ("id_number", r"\d-\d{4}-\d{5}-\d\d-\d", "th.pin"),
    ("id_number", r"\d{6} \d{4} \d\d ?\d", "za.idnr"),
    ("id_number", r"(?<!\d )[2-9]\d{3} \d{4} \d{4}(?! \d)", "in_.aadhaar"),
    ("id_number", r"[A-Z]{3}P[A-Z]\d{4}[A-Z]", "in_.pan"),
    ("id_number", r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d", "mx.curp"),
    ("id_number", r"[A-CEGHJ-PR-TW-Z]{2}(?: \d\d \d\d \d\d |\d{6})[A-D]", ""),  # British, and with no check digit
]
_FORMS = [(kind, re.compile(f"(?:{form}){NUMBER_END}", re.ASCII), checks) for kind, form, checks in _TABLE]
_ANY_FORM = re.compile("|".join(form.pattern for _, form, _ in _FORMS), re.ASCII)
_IBAN = re.compile(r"[A-Za-z]{2}\d\d(?:[ -]?[A-Za-z0-9]){11,30}")
_GROUP = re.compile(r"[A-Za-z0-9]+")
_YEARS = re.compile(r"(?:(?:19|20)\d\d ?)+")


def match_identifier(text: str, start: int) -> tuple[Kind, int] | None:
    """The kind and the end of the number that starts here."""
    for kind, form, checks in _FORMS if _ANY_FORM.match(text, start) else ():
        if (number := form.match(text, start)) and not _YEARS.fullmatch(number[0]):
            if kind == "card":
                if (_IN_FOURS.fullmatch(number[0]) or _ISSUED.fullmatch(digits_of(number[0]))) and is_card(number[0]):
                    return kind, number.end()
            elif not checks or is_valid(number[0], checks):
                return kind, number.end()
    if iban := _IBAN.match(text, start):
        # The word after an IBAN looks like one more of its groups.
        for group in reversed(list(_GROUP.finditer(text, start, iban.end()))):
            if group.end() - start >= 15 and is_valid(text[start : group.end()], "iban"):
                return "bank_account", group.end()
    return None


def is_valid(number: str, modules: str) -> bool:
    """Whether any of the named python-stdnum modules accepts the number. Each is imported on first use."""
    return any(_passes(number, name) for name in modules.split())


def is_card(number: str) -> bool:
    digits = digits_of(number)
    is_for_tests = digits in _TEST_CARDS or len(set(digits)) <= 3 or "0000000" in digits
    return 12 <= len(digits) <= 19 and not is_for_tests and is_valid(digits, "luhn")


def digits_of(value: str) -> str:
    return re.sub(r"[^0-9]", "", value)


def _passes(number: str, name: str) -> bool:
    module = import_module(f"stdnum.{name}")
    if name == "cn.ric":  # only the check digit, since stdnum's list of birthplaces lacks some districts
        compact = re.sub("[ -]", "", number).upper()
        return bool(module.calc_check_digit(compact) == compact[-1])
    if name == "iban":  # no country check, since stdnum's lists lack some banks
        return bool(module.is_valid(number, check_country=False))
    return bool(module.is_valid(number))
