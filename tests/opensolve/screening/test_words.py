import pytest

from opensolve.text.screening.words import find_listed, without_unfinished

WORDS = ("Ass", "bad  word", "敏感词", "c++", "a.*z", "straße", "", " ")


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        *((text, "Ass") for text in ("an ASS!", "ａｓｓ", "a\u200bss", "_ass_", "你是ass吗")),
        *((text, "敏感词") for text in ("这是敏感词吗", "敏 感\u200d词")),
        ("a Bad \n\t word.", "bad  word"),
        ("I like C++.", "c++"),
        ("STRASSE", "straße"),
    ],
)
def test_an_entry_is_found_however_it_is_written(text, entry):
    assert find_listed(text, WORDS) == entry


@pytest.mark.parametrize("text", ["", "a classic assumption", "bad words", "abcz", "敏感的词", "assé"])
def test_parts_of_words_and_patterns_do_not_match(text):
    assert find_listed(text, WORDS) is None


@pytest.mark.parametrize(("start", "entry"), [("Well, ", "ＢＡＤ \n wo\u200brd"), ("这是", "敏 感词"), ("", "ass")])
def test_no_part_of_an_entry_is_shown_while_it_streams(start, entry):
    assert {without_unfinished(start + entry[:length], WORDS) for length in range(len(entry) + 1)} == {start}


@pytest.mark.parametrize("text", ["", "Still writing.", "the sea", "bad weather", "I assume", "很好"])
def test_a_tail_that_cannot_become_an_entry_is_kept(text):
    assert without_unfinished(text, WORDS) == text
    assert without_unfinished(text, ()) == text
