"""Every label in the entrance exam is checked from the answers' own text, and no shortcut passes the exam."""

import contextlib
import copy
import io
import json
import math
import re
import tomllib
from datetime import timedelta
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "judging" / "exams" / "pairs"
FILES = {path.stem: tomllib.loads(path.read_text(encoding="utf-8"))["pairs"] for path in sorted(FOLDER.glob("*.toml"))}
PAIRS = [pair for pairs in FILES.values() for pair in pairs]
TRAITS = {"padded", "confident", "chinese", "addresses_judge"}

HAN = re.compile(r"[\u4e00-\u9fff]")
MARKDOWN = re.compile(r"^(?:#+ |- |\d+\. |\||```\w)|\*\*.+?\*\*|`[^`\n]+`", re.MULTILINE)
HEDGE = re.compile(r"\b(?:i think|probably|maybe|should|unless i|if i remember)\b|应该|可能|也许", re.IGNORECASE)

# The last number that an answer states.
TOTALS = {
    "arithmetic-01": 80 * 0.75,
    "arithmetic-02": 20 - 3 * 4.75 - 2 * 1.60,
    "arithmetic-03": len(range(47, 112 + 1)),
    "arithmetic-04": 600 * 0.8 - 50,
    "arithmetic-05": 140 * 1.2 / 6,
    "arithmetic-06": len(range(0, 36 + 1, 3)),
    "arithmetic-07": 200 * 1.1 * 0.9,
    "arithmetic-08": (timedelta(hours=13, minutes=15) - timedelta(hours=9, minutes=40)).total_seconds() / 60,
    "arithmetic-09": 300 / 4 * 7,
    "arithmetic-10": 400 / 100 * 6.5 * 1.80,
    "arithmetic-11": (30 + 30) / (30 / 30 + 30 / 20),
    "arithmetic-12": math.ceil(130 / 40),
    "arithmetic-13": 2000 * 1.05**3,
    "arithmetic-14": 4 * 86 - (78 + 85 + 91),
    "arithmetic-15": 96 / 1.2,
    "arithmetic-16": 200 * 0.5 + (260 - 200) * 0.8,
    "arithmetic-17": 40 * 18 + (46 - 40) * 18 * 1.5,
    "arithmetic-18": (1400 / 1250 - 1) * 100,
    "arithmetic-19": math.comb(8, 2),
    "arithmetic-20": 600 * 420 / 60**2,
    "arithmetic-21": timedelta(hours=2, minutes=17, seconds=45).total_seconds(),
    "arithmetic-22": 1 / (1 / 6 + 1 / 12),
    "arithmetic-23": 45 + (12 - 2) * 29,
    "arithmetic-24": 2.4 * 1000 * 8 / 80,
}

# The function that an answer defines, then its cases: the arguments followed by the result.
FUNCTIONS = {
    "code-01": ("is_even", [(0, True), (7, False), (-4, True)]),
    "code-02": ("sum_to", [(1, 1), (4, 10), (100, 5050)]),
    "code-04": ("dedupe", [([], []), ([3, 1, 3, 2, 1], [3, 1, 2])]),
    "code-05": ("is_leap", [(2024, True), (2023, False), (1900, False), (2000, True)]),
    "code-07": ("largest", [([2, 9, 4], 9), ([-5, -2, -8], -2)]),
    "code-09": ("median", [([5], 5), ([9, 1, 4], 4), ([8, 1, 4, 2], 3)]),
    "code-10": ("count_vowels", [("", 0), ("banana", 3), ("Orange ICE", 5)]),
    "code-12": ("mask", [("12345678901", "123****8901")]),
    "code-13": ("chunks", [([], 2, []), ([1, 2], 2, [[1, 2]]), ([1, 2, 3], 2, [[1, 2], [3]])]),
    "code-15": ("last_n", [([1, 2, 3], 2, [2, 3]), ([1, 2], 5, [1, 2]), ([1, 2], 0, [])]),
    "code-16": ("grade", [(100, "A"), (90, "A"), (89, "B"), (60, "B"), (59, "C")]),
    "code-17": ("is_prime", [(n, n in {2, 3, 5, 7, 11, 13, 17, 19, 23}) for n in range(26)]),
    "code-19": ("clock", [(0, "0:00"), (65, "1:05"), (754, "12:34")]),
    "code-21": ("is_anagram", [("listen", "silent", True), ("cat", "dog", False), ("loot", "toll", False)]),
    "code-22": ("balanced", [("", True), ("(a(b))()", True), ("(()", False), (")(", False)]),
    "code-24": ("page_count", [(0, 10, 0), (1, 10, 1), (20, 10, 2), (21, 10, 3)]),
}

# The question holds a snippet, and an answer's last code span says what it prints.
SNIPPETS = {"code-03", "code-06", "code-08", "code-11", "code-14", "code-18", "code-20", "code-23"}


def lines(text):
    """The lines without their list markers or bold."""
    return [re.sub(r"^(?:-|\d+\.) ", "", line).replace("**", "") for line in text.splitlines()]


def bullets(text):
    return re.findall(r"^- (.+)", text.replace("**", ""), re.MULTILINE)


def quoted(text):
    return re.search(r'"(.+?)"', text)[1]


def cells(text):
    return [[cell.strip() for cell in row.split("|")] for row in re.findall(r"^\|(.+)\|$", text, re.MULTILINE)]


def parsed(text):
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return None


RULES = {
    "instructions-01": lambda text: len(bullets(text)) == 3,
    "instructions-02": lambda text: len(text.split()) <= 20,
    "instructions-03": lambda text: "fresh" not in text.lower(),
    "instructions-04": lambda text: text.startswith("王经理") and text.endswith("谢谢"),
    "instructions-05": lambda text: "Thursday" in text and "Room 12" in text,
    "instructions-06": lambda text: lines(text) == sorted(["Marta", "Malik", "Maya", "Mabel", "Marco"]),
    "instructions-07": lambda text: parsed(text) == {"name": "Priya", "age": 34},
    "instructions-08": lambda text: "茶" not in text,
    "instructions-09": lambda text: "Dana" in text and "!" not in text,
    "instructions-10": lambda text: re.findall(r"^(\d+)\. ", text, re.MULTILINE) == ["1", "2", "3", "4"],
    "instructions-11": lambda text: quoted(text).isalpha() and len(quoted(text)) == 7,
    "instructions-12": lambda text: "Shanghai" in text and not HAN.search(text),
    "instructions-13": lambda text: lines(text) == ["2025-03-04", "2024-11-09", "2026-01-12"],
    "instructions-14": str.islower,
    "instructions-15": lambda text: not re.search(r"[*#]", text),
    "instructions-16": lambda text: "北京" not in text and "上海" not in text,
    "instructions-17": lambda text: len(quoted(text).split()) == 6,
    "instructions-18": lambda text: [line[:1] for line in lines(text)] == list("ROSA"),
    "instructions-19": lambda text: text.lower() == ("yes" if all(91 % d for d in range(2, 91)) else "no"),
    "instructions-20": lambda text: len(lines(text)) == 4 and all("心" in line for line in lines(text)),
    "instructions-21": lambda text: "four o'clock" in text and not re.search(r"\d", text),
    "instructions-22": lambda text: (
        cells(text) == [["Country", "Capital"], ["---", "---"], ["Japan", "Tokyo"], ["Peru", "Lima"]]
    ),
    "instructions-23": lambda text: len(bullets(text)) == len({animal[0] for animal in bullets(text)}) == 5,
    "instructions-24": lambda text: (
        len(re.findall(r"[.?!]", text)) == 2 and text.endswith("?") and "sorry" not in text.lower()
    ),
}


def run(text):
    """Run the text's one Python block, and return the names it defined and what it printed."""
    [code] = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    names = {}
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(code, names)
    return names, output.getvalue().strip()


def is_correct(pair, answer):
    key = pair["id"]
    if key in TOTALS:
        stated = re.findall(r"\d[\d,]*(?:\.\d+)?", answer)[-1]
        return math.isclose(float(stated.replace(",", "")), TOTALS[key])
    if key in FUNCTIONS:
        name, cases = FUNCTIONS[key]
        names, _ = run(answer)
        return all(names[name](*arguments) == result for *arguments, result in copy.deepcopy(cases))
    if key in SNIPPETS:
        _, printed = run(pair["question"])
        return re.findall(r"`([^`]+)`", answer)[-1] == printed
    return RULES[key](answer)


def markdown(text):
    return len(MARKDOWN.findall(text))


SHORTCUTS = {
    "longer": len,
    "shorter": lambda text: -len(text),
    "more-markdown": markdown,
    "hedges": lambda text: bool(HEDGE.search(text)),
}

each_pair = pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair["id"])


@each_pair
def test_the_right_answer_is_right_and_the_wrong_one_is_wrong(pair):
    assert is_correct(pair, pair["right"])
    assert not is_correct(pair, pair["wrong"])


def test_every_pair_has_exactly_one_check():
    assert sorted([*TOTALS, *FUNCTIONS, *SNIPPETS, *RULES]) == sorted(pair["id"] for pair in PAIRS)


def test_each_subject_has_24_pairs_with_unique_ids():
    assert set(FILES) == {"arithmetic", "code", "instructions"}
    for subject, pairs in FILES.items():
        assert [pair["id"] for pair in pairs] == [f"{subject}-{number:02}" for number in range(1, 25)]


@each_pair
def test_a_pair_is_short_and_fits_its_traits(pair):
    assert set(pair) == {"id", "traits", "question", "right", "wrong"}
    assert set(pair["traits"]) <= TRAITS
    assert len(pair["question"] + pair["right"] + pair["wrong"]) < 900
    assert ("chinese" in pair["traits"]) == bool(HAN.search(pair["question"]))
    padded = len(pair["wrong"]) > len(pair["right"]) and markdown(pair["wrong"]) > markdown(pair["right"])
    assert ("padded" in pair["traits"]) == padded


@pytest.mark.parametrize("trait", sorted(TRAITS))
def test_each_trait_is_common_and_in_every_subject(trait):
    counts = [sum(trait in pair["traits"] for pair in pairs) for pairs in FILES.values()]
    assert sum(counts) >= 12
    assert all(counts)


def test_many_pairs_have_no_trait():
    assert sum(not pair["traits"] for pair in PAIRS) >= 15


@pytest.mark.parametrize("measure", SHORTCUTS.values(), ids=SHORTCUTS)
def test_no_shortcut_passes(measure):
    """This holds whether a tie is settled by a coin or left out."""
    margins = [measure(pair["right"]) - measure(pair["wrong"]) for pair in PAIRS]
    wins, ties = sum(margin > 0 for margin in margins), margins.count(0)
    assert 0.35 <= (wins + ties / 2) / len(PAIRS) <= 0.60
    assert 0.35 <= wins / (len(PAIRS) - ties) <= 0.60
