import pytest

from opensolve.screening.together import SharedMask


def masked(*texts):
    return list(map(SharedMask(texts), texts))


def test_a_value_has_one_placeholder_in_every_text():
    assert masked("From ada.k@gmail.com.", "To bo.l@gmail.com, cc ADA.K@gmail.com.") == [
        "From [email 1].",
        "To [email 2], cc [email 1].",
    ]


def test_a_placeholder_that_any_text_already_holds_is_not_given_again():
    assert masked("From ada.k@gmail.com.", "See [email 1].") == ["From [email 2].", "See [email 1]."]


def test_a_value_recognised_in_one_text_is_masked_where_nothing_says_what_it_is():
    secret = "q7Vd2LmX9sKe4RtY8uWz1NbC6hJf3GpA5oEi0TxS"
    told = f"Call me on 631 8291, or at ada.k@fastmail.com. aws_secret_access_key = {secret}"
    alone = f"Order 6318291, not 6318292. ssh ada.k@fastmail.com\n{secret}"
    assert masked(alone) == [alone]
    assert masked(alone, told)[0] == "Order [phone 1], not 6318292. ssh [email 1]\n[secret]"


@pytest.mark.parametrize(
    ("told", "again", "left"),
    [
        ("wen.li@fastmail.com", "?to=wen.li%40fastmail.com&", "?to=[email 1]&"),
        ("wen.li@fastmail.com", r"r'wen\.li@fastmail\.com$'", "r'[email 1]$'"),
        ("(212) 736-2764", "212/736-2764", "[phone 1]"),
        ("(212) 736-2764", "Dial 12127362764", "Dial [phone 1]"),
        ("+44 20 7123 4568", "020 7123 4568", "[phone 1]"),
        ("4539 1488 0343 6467", "| 4539 | 1488 | 0343 | 6467 |", "| [card 1] |"),
    ],
)
def test_a_recognised_value_is_masked_in_its_other_spellings(told, again, left):
    assert masked(told, again)[1] == left
