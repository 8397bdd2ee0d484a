import pytest

from datasets.exports.records import language_of


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("WHY IS THE SKY BLUE?", "en"),
        ("¿Por qué el cielo es azul?", "es"),
        ("なぜ空は青いのですか", "ja"),
        (
            "这段代码为什么报错？\n```python\n"
            + "print('the value that the user has given is not a number')\n" * 9
            + "```",
            "zh",
        ),
        ("2+2", "und"),
        ("[email 1]", "und"),
    ],
)
def test_the_language_is_that_of_the_prose_or_undetermined(text, language):
    assert language_of(text) == language
