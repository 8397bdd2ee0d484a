import random
import string

import pytest
from hypothesis import given

from opensolve.text.screening.masking import mask
from opensolve.text.screening.personal import find_personal
from opensolve.text.screening.secrets import find_secret
from opensolve.text.screening.together import SharedMask
from tests.support.properties import mixtures, seeded


def noise(length):
    return "".join(random.Random(length).choices(string.ascii_letters + string.digits, k=length))


def prefixes(text):
    return [text[:length] for length in range(len(text) + 1)]


def pem(between):
    lines = ["-----BEGIN " + "PRIVATE KEY-----", noise(64), noise(63), noise(7) + "==", "-----END PRIVATE KEY-----"]
    return between.join(lines)


def test_secrets_and_personal_data_are_masked():
    text = f"ada@acme.io: sk-{noise(48)} opens pg://app:{noise(12)}7@db.acme.io/app\n{pem(chr(10))}\nThanks"
    assert mask(text) == "[email 1]: [secret] opens pg://app:[secret]@db.acme.io/app\n[secret]\nThanks"
    assert mask(mask(text)) == mask(text)


@seeded
@given(
    mixtures(
        *(
            "password",
            "DB_PASSWORD=",
            "api_key: ",
            "Bearer ",
            "pg://app:",
            "@db",
            "密码是",
            " is ",
            "my ",
            "Cookie: a=",
        ),
        *("Summer2024!", noise(32), "sk-" + noise(40), pem("\n"), "[secret]", "[email 1]", "ada@acme.io", "mysql -p"),
        *("passport ", "tel ", "536-90-4399", "47201938", "+44 20 7123 4568", "NO9386011117947", *" \n\"'.:=-/,"),
    )
)
def test_nothing_is_found_in_a_masked_text(text):
    masked = mask(text)
    assert (find_secret(masked), find_personal(masked), mask(masked)) == (None, [], masked)


@pytest.mark.parametrize("context", ["Here it is: {} and more.", "这是{}，请保密。", "So: {}. Yes."])
@pytest.mark.parametrize(
    "value",
    [
        *(
            "ada_byron@mail.acme.co.uk",
            "o'brien@acme.ie",
            "ａｄａ＠ａｃｍｅ．ｉｏ",
            "+44 (0)20 7123 4568",
            "(415) 826-3097",
        ),
        *("415.826.3097", "415-826-3097x12", "415-826-3097ext12", "１３９ ２８４７ ５６１０", "tel 6275 1839"),
        *("4539 1488 0343 6467", "110105 19491231 002X", "sk-" + noise(48), "AIza" + noise(35)),
        *(f"AWS secret access key: {noise(39)}/", f"AccountKey={noise(86)}==", f"pg://app:a!{noise(9)}(7@db.acme.io/a"),
        *(pem("\n"), pem("\\n"), pem(" "), pem('";\nkey += "')),
    ],
)
def test_a_stream_never_shows_what_the_finished_text_hides(context, value):
    text = context.format(value)
    masked = mask(text)
    assert masked != text
    assert [
        shown for shown in map(SharedMask([]).so_far, prefixes(text)) if not masked.startswith(shown.rstrip("."))
    ] == []
    assert SharedMask([]).so_far(text) == masked


def test_of_a_dotted_address_only_a_first_word_that_reads_as_a_sentence_end_can_show():
    shown = {SharedMask([]).so_far(prefix) for prefix in prefixes("ada.k.byron@acme.io. ")}
    assert shown == {"", "ada.", "[email 1]. "}


@pytest.mark.parametrize(
    ("text", "most"),
    [("In 2024, we met (twice) and didn't argue. Well - hardly ever!", 8), ("今天天气很好，我们去公园散步。", 0)],
)
def test_prose_is_held_back_by_a_word_at_most(text, most):
    assert max(len(prefix) - len(SharedMask([]).so_far(prefix)) for prefix in prefixes(text)) <= most


@pytest.mark.parametrize("text", ["", "Still writing.", "Is it?", "It is well-known.", "Wait...", "(Done).", "好。"])
def test_a_finished_sentence_is_shown_whole(text):
    assert SharedMask([]).so_far(text) == text
