import pytest

from opensolve.text.screening.together import SharedMask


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
    secret = "Maple" + "1987!"
    told = f"Call me on 631 8291, or at ada.k@fastmail.com. password = {secret}"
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


@pytest.mark.parametrize(
    ("personal", "text", "left"),
    [
        (["Ngozi Okafor"], "NGOZI\n  okafor wrote. Dear Ms Okafor,", "[personal 1] wrote. Dear Ms [personal 1],"),
        (["Rose Hill"], "A rose on Hillside. Rose's turn.", "A rose on Hillside. [personal 1]'s turn."),
        (["Mrs Li van Dam"], "Mrs Dam, Li and a van", "Mrs [personal 1], Li and a van"),
        (["Ann", "Ann Lee", "ann  lee"], "Ann Lee, Ann, Anna", "[personal 2], [personal 1], Anna"),
        (["12 Elm Road, Leeds"], "At 12 Elm Road,\nLeeds. Elm Road", "At [personal 1]. Elm Road"),
        (["王小明"], "我是王小明的同事，王 小明", "我是[personal 1]的同事，[personal 1]"),
        (["김민수", "Ada"], "김민수는 和Ada说", "[personal 1]는 和[personal 2]说"),
        (["José Strauß"], "JOSE\u0301 STRAUSS.", "[personal 1]."),
        (["Isa"], "Isa is a friend", "[personal 1] is a friend"),
        (["AB 1234"], "ab1234, AB 12345", "[personal 1], AB 12345"),
        (["Email", "1", "Secret"], "[email 1] [secret] email", "[email 1] [secret] [personal 1]"),
        (["Bo"], "[personal 1] met Bo", "[personal 1] met [personal 2]"),
        (["Ada"], "Ada, ada@acme.io", "[personal 1], [email 1]"),
    ],
)
def test_a_value_that_a_model_found_is_masked_as_a_whole_word(personal, text, left):
    mask = SharedMask([text], personal)
    assert mask.finds_anything
    assert mask(text) == left == mask(left)


def test_values_that_are_empty_or_in_no_text_find_nothing():
    mask = SharedMask(["Hello, [email 1]."], ["", " ", ",", "[email 1]", "Nobody Here"])
    assert not mask.finds_anything
    assert mask("Hello, [email 1].") == "Hello, [email 1]."


def test_each_of_hundreds_of_values_has_its_own_placeholder():
    names = [f"guest {number}" for number in range(1, 601)]
    assert (
        SharedMask([], names)(", ".join(names))
        == ", ".join(names).replace("guest ", "[personal ").replace(",", "],") + "]"
    )


def test_a_stream_never_shows_the_start_of_a_known_value():
    question = "Open pg://app:Tr4!n,(x9q)@db.acme.io, call 631 8291, or write to wen.li@fastmail.com"
    answer = "Ngozi\nOkafor, of 12 Elm Road, has Tr4!n,(x9q) and 631 | 8291 and wen\\.li@fastmail\\.com 王小明 Yes?"
    mask = SharedMask([question], ["Ngozi Okafor", "12 Elm Road", "王小明"])
    shown = [mask.so_far(answer[:length]) for length in range(len(answer) + 1)]
    assert shown[-1] == "[personal 1], of [personal 2], has [secret] and [phone 1] and [email 1] [personal 3] Yes?"
    assert [text for text in shown if not shown[-1].startswith(text)] == []
