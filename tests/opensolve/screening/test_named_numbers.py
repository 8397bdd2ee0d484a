"""The numbers here are made up, or are python-stdnum's own examples."""

import pytest

from opensolve.text.screening.masking import mask
from opensolve.text.screening.personal import find_personal
from opensolve.text.screening.together import SharedMask


def assert_found(context, value, kind):
    text = context.format(value)
    assert [(found.kind, text[found.start : found.end]) for found in find_personal(text)] == [(kind, value)]
    shown = {SharedMask([]).so_far(text[:length]) for length in range(len(text) + 1)}
    assert [each for each in shown if not mask(text).startswith(each)] == []


@pytest.mark.parametrize("context", ["Use {} for this.", "这是{}请看"])
@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ("5893 1234 5678 9014", "card"),
        *((iban, "bank_account") for iban in ("GB82 WEST 1234 5698 7654 32", "NO9386011117947", "be71 0961 2345 6769")),
        *((number, "id_number") for number in ("536-90-4399", "912-90-3456", "390.533.447-05", "54362315-K")),
        *((number, "id_number") for number in ("RCCMNL83S18D969H", "2 95 10 99 126 111 93", "2341 2341 2346")),
        *((number, "id_number") for number in ("971013-9019902", "131052-308T", "AB 12 34 56 C", "710319/2745")),
        *(
            (number, "phone")
            for number in ("+47 412 34 567", "0044 20 7123 4568", "+55 (11) 98765-4329", "07911 123457")
        ),
    ],
)
def test_a_number_of_distinctive_form_needs_no_name(context, value, kind):
    assert_found(context, value, kind)


@pytest.mark.parametrize(
    ("context", "value", "kind"),
    [
        ("My passport number is {}.", "X12345678", "id_number"),
        ("I lost my passport, which was {}, in Rome", "K4720193", "id_number"),
        ("{} is my passport number", "533380006", "id_number"),
        ('"passportNumber": "{}"', "533380006", "id_number"),
        ("The passport number of my wife is {} now", "533380006", "id_number"),
        ("我的护照号是{}。", "G47201938", "id_number"),
        ("Número de pasaporte: {}", "PAB472019", "id_number"),
        ("Номер паспорта {}", "4509 472019", "id_number"),
        ("Driving licence: {}", "MORGA753116SM9IJ", "id_number"),
        ("SSN {}", "536904399", "id_number"),
        ("My SSN is {} I think", "536 90 4399", "id_number"),
        ("SIN: {}", "123-456-782", "id_number"),
        ("Patient ID:\n{}", "PT-204817", "id_number"),
        ("Versichertennummer {}", "A472019384", "id_number"),
        ("bank account {} at Chase", "4720193845", "bank_account"),
        ("IBAN {}", "GB00 WEST 1234 5698 7654 32", "bank_account"),
        ("口座番号は{}です", "4720193", "bank_account"),
        ("my card number is {}", "6070 1234 5678 9017", "card"),
        ("Mi teléfono es {}", "612 47 20 19", "phone"),
    ],
)
def test_any_other_number_is_known_by_the_words_beside_it(context, value, kind):
    assert_found(context, value, kind)


@pytest.mark.parametrize(
    "text",
    [
        *("536904399", "123456782", "000-12-3456", "390.533.447-06", "GB83 WEST 1234 5698 7654 32", "2019 2020 2021"),
        *("My passport expires 2031-04-12", "The passport fee is 153500 won", "passport issued 12/04/2021"),
        *("My bank account has 254310 in it", "bank account: $254310", "bank account: 1520.75", "sin(123456789)"),
        *('account_number = "123456"', "SSN: XXX-XX-XXXX", "passport number: 000000000", "ISO 27001 policy number 4"),
        *("credit card 4111 1111 1111 1111", "NHS 2019-2020 report", "Medicare covers 65432100 people", "RFC 7231"),
    ],
)
def test_dates_amounts_and_unnamed_numbers_pass(text):
    assert find_personal(text) == []


def test_a_number_after_an_international_one_is_not_part_of_it():
    assert mask("+44 20 7123 4568 24 hours") == "[phone 1] 24 hours"


def test_kinds_that_share_a_label_do_not_share_a_number():
    assert mask("536-90-4399 and 11010519491231002X") == "[ID number 1] and [ID number 2]"
