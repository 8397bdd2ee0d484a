import pytest

from opensolve.text.screening.masking import mask
from opensolve.text.screening.personal import find_personal

VALUES = {
    "email": [
        "ada.byron+ai@acme.co.uk",
        "83741920@qq.com",
        "josé@acme.es",
        "o'brien@acme.ie",
        "ａｄａ＠ａｃｍｅ．ｉｏ",
    ],
    "phone": [
        *("+44 20 7123 4568", "+4915123456780", "+1 415 826 3097", "(415) 826-3097", "415.826.3097", "13928475610"),
        *("+86 139-2847-5610", "１３９２８４７５６１０", "010-62751234", "020 7123 4568", "06 12 93 56 78"),
    ],
    "card": ["4539 1488 0343 6467", "4539148803436467", "4539-1488-0343-6467"],
    "chinese_id": ["11010519491231002X", "110105 19491231 002x", "１１０１０５１９４９１２３１００２Ｘ"],
}


@pytest.mark.parametrize("context", ["{}", "Here it is: {}.", "这是{}请保密", '["{}", 7]', r"log:\n{}\n"])
@pytest.mark.parametrize(("kind", "value"), [(kind, value) for kind in VALUES for value in VALUES[kind]])
def test_a_value_is_found_wherever_it_is_written(kind, value, context):
    text = context.format(value)
    assert [(found.kind, text[found.start : found.end]) for found in find_personal(text)] == [(kind, value)]


@pytest.mark.parametrize("context", ["Call me at {}", "Tel: {}", "电话号码是{}", '"phone_number": "{}"'])
@pytest.mark.parametrize("number", ["4158263097", "6275 1839"])
def test_a_bare_number_is_a_phone_only_after_a_word_that_says_so(context, number):
    assert mask(context.format(number)) == context.format("[phone 1]")
    assert find_personal(f"We sold {number}") == []


@pytest.mark.parametrize(
    "text",
    [
        *(
            "ada@example.com",
            "ada@mail.example.org",
            "ada@acme.test",
            "git@github.com",
            "git@acme.io:app.git",
            "git@github.com:acme/app.git",
        ),
        *("ssh -i key.pem -p 22 ada@acme.io", "scp notes.txt ada@acme.io:backup", "ftp://ada:pw@acme.io"),
        *("@app.route('/')", "+@pytest.mark.slow", r"\n@app.route", "react@18.2.0-rc.one", "image@2x.png", "x@self.w"),
        *(
            "1-800-826-3097",
            "(415) 555-0142",
            "+1 202 555 0199",
            "123-456-7890",
            "phone: 1234567890",
            "电话400-820-8820",
        ),
        *("4111 1111 1111 1111", "378282246310005", "4539 1488 0343 6468", "9539148803436462"),
        *("110105194912310021", "11010519491331002X", "1700000000123", "2024-01-15 10:30:00", "call 2024-01-15"),
        *("192.168.100.200", "10.0.19045.3803", "0.13928475610", "+37.774929123", "+2147483647", "17179869184"),
        *("order id: 13928475610", "x = 13928475610", "300 400 5000", "ISBN 978-0-306-40615-7", "call 1000000 times"),
    ],
)
def test_placeholders_code_and_ordinary_numbers_pass(text):
    assert find_personal(text) == []


@pytest.mark.parametrize(
    "address",
    [
        *("mail@okafor.dev", "bo@company.com", "info@test.de", "you@gmail.com", "bo@example.de", "bo@myexample.com"),
        *("git@okafor.dev", "bo@self.com"),
    ],
)
def test_only_a_reserved_domain_makes_an_address_a_placeholder(address):
    assert mask(f"Write to {address}.") == "Write to [email 1]."


def test_an_address_in_prose_about_ssh_is_found():
    assert mask("If ssh fails, write to ada@acme.io") == "If ssh fails, write to [email 1]"


def test_an_address_straight_after_a_url_is_found():
    assert mask("https://acme.io,ada@acme.io") == "https://acme.io,[email 1]"


def test_the_same_value_gets_the_same_number():
    text = "Ada@acme.io 13928475610 bo@acme.io +86 139 2847 5610 ada@ACME.io 13928475610@qq.com"
    assert mask(text) == "[email 1] [phone 1] [email 2] [phone 1] [email 1] [email 3]"


def test_a_value_added_later_does_not_take_a_used_number():
    assert mask("[email 1] and bo@acme.io") == "[email 1] and [email 2]"


@pytest.mark.parametrize("between", ["", " ", ".", "-", "/", " 62751839 "])
def test_redacting_twice_changes_nothing(between):
    once = mask(between.join(value for values in VALUES.values() for value in values))
    assert mask(once) == once
