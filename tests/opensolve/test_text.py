import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opensolve.text.untrusted import mask_code, printable, split_code, storable


def test_storable_text_has_no_nul_and_no_half_pairs():
    assert storable("a\0\ud83c\udf0d\ud83c世") == "a🌍\ufffd世"


def test_printable_text_cannot_drive_a_terminal():
    assert printable("\x1b[2Ja\r\x9b\u202e\tb\n") == "[2Ja\tb\n"


@pytest.mark.parametrize(
    ("text", "prose_in_capitals"),
    [
        ("a\n```py\nb\n```\nc", "A\n```py\nb\n```\nC"),
        ("a\r\n~~~\r\nb\r\n~~~\r\nc", "A\r\n~~~\r\nb\r\n~~~\r\nC"),
        ("a\n```\nb", "A\n```\nb"),
        ("````\n```\nb\n```\n````\nc", "````\n```\nb\n```\n````\nC"),
        ("1. ```\n   b\n   ```\nc", "1. ```\n   b\n   ```\nC"),
        ("```\n    ```\nb\n> ```\nb\n- ```\nb\n```\nc", "```\n    ```\nb\n> ```\nb\n- ```\nb\n```\nC"),
        ("> ```\n> b\n> ```\n> c", "> ```\n> b\n> ```\n> C"),
        ("> ```\n> b\n\nc", "> ```\n> b\n\nC"),
        ("> ```\n> b\nc > d", "> ```\n> b\nC > D"),
        ("a\r```\rb\r```\rc", "A\r```\rb\r```\rC"),
        ("```md\na\n```py\nb\n```\nc\n```\nd", "```md\na\n```py\nb\n```\nc\n```\nD"),
        ("```md\nrun:\n```\nb\n```\nc\n```\nd", "```md\nrun:\n```\nb\n```\nc\n```\nD"),
        ("```md\na\n```\nb:\n```\nc\n```\nd", "```md\na\n```\nB:\n```\nc\n```\nD"),
        ("```py\nnever closed\n```py\nb\n```\nc", "```py\nnever closed\n```py\nb\n```\nC"),
        ("```py\nb```\nc\n```py\nd```\ne", "```py\nb```\nC\n```py\nd```\nE"),
        ("```py\n# ends in ```\nb\n```\nc", "```py\n# ends in ```\nb\n```\nC"),
        ("a[b]\n~~~^^\n    ~~~~\nc", "A[B]\n~~~^^\n    ~~~~\nC"),
        ("```a``` b\nc", "```A``` B\nC"),
        ("a\u2028```\nb", "A\u2028```\nB"),
    ],
)
def test_fenced_code_is_told_from_prose(text, prose_in_capitals):
    assert "".join(piece if is_code else piece.upper() for is_code, piece in split_code(text)) == prose_in_capitals


def test_masking_blanks_inline_code_too():
    assert mask_code("a `b` ``c`d`` e`") == "a \0\0\0 \0\0\0\0\0\0\0 e`"


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(["```", "`", "~~~", "\n", "\r", "> ", "- ", " ", "a"])).map("".join))
def test_splitting_and_masking_keep_every_position(text):
    assert "".join(piece for _, piece in split_code(text)) == text
    assert all(masked in (original, "\0") for masked, original in zip(mask_code(text), text, strict=True))
