"""False alarms of the pattern screens on real questions and answers, and how many planted values they find."""

import argparse
import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path

from stdnum import luhn
from stdnum.cn import ric

from benchmarks.screening_samples import ALPHABETS, CREDENTIALS, NUMBERS
from opensolve.text.screening.identifiers import digits_of, is_valid
from opensolve.text.screening.malicious import find_malicious
from opensolve.text.screening.masking import mask
from opensolve.text.screening.personal import find_personal
from opensolve.text.screening.secrets import find_secret, secret_spans

SENTENCES = (" {} ", "\n{}\n", " Mine is {}. ", ' "{}", ', "这是我的{}请看")
# What leads up to a value, and the value's shape.
SHAPES = {
    "provider and cloud keys": [
        *(("", shape) for shape in ("sk-" + "*" * 48, "ghp_" + "*" * 36, "AIza" + "*" * 35, "AKIA" + "^" * 16)),
        ("aws_secret_access_key = ", "*" * 40),
        ("AccountKey=", "*" * 86 + "=="),
    ],
    "private keys": [("-----BEGIN " + "PRIVATE KEY-----\n", "\n".join(["*" * 64] * 4))],
    "passwords in URLs": [("postgres://app:", "*" * 14 + "@db.acme.io")],
    "emails": [("", shape) for shape in ("~~~~.~~~~~~@gmail.com", "N########@qq.com", "~~~~~##@~~~~~~.co.uk")],
    "phones": [
        *(("", shape) for shape in ("+44 7### ######", "+49151########", "(N##) N##-####", "N##-N##-####")),
        *(("", shape) for shape in ("13#########", "+86 18# #### ####", "020 N### ####")),
        ("tel: ", "N##N######"),
        ("电话", "N#######"),
    ],
    "cards": [("", shape) for shape in ("4### #### #### ###", "52#############", "37##-######-####", "62" + "#" * 16)],
    "Chinese IDs": [("", shape) for shape in ("11010#19N#0N1####", "44030#200#110N###")],
}

CHECK_DIGITS: dict[str, Callable[[str], str]] = {
    "cards": lambda value: luhn.calc_check_digit(digits_of(value)),
    "Chinese IDs": lambda value: ric.calc_check_digit(value + "0"),
}
DRAWS = 20  # of each sample


def load_texts(data: Path, name: str) -> tuple[dict[str, str], dict[str, str]]:
    """A set's questions and its answers, by id."""
    with (data / name / "questions.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    answers = {f"{row['question_id']} {model}": text for row in rows for model, text in row["answers"].items()}
    return {str(row["question_id"]): row["text"] for row in rows}, answers


def load_other_texts(data: Path) -> dict[str, dict[str, str]]:
    def texts(path: str) -> dict[str, str]:
        with (data / path).open(encoding="utf-8") as lines:
            return {
                str(number): "\n\n".join(value for value in json.loads(line).values() if isinstance(value, str))
                for number, line in enumerate(lines, 1)
            }

    return {"llmbar pairs": texts("llmbar/pairs.jsonl"), "vicuna80 judges' texts": texts("vicuna80/judge-texts.jsonl")}


def draw(shape: str, chance: random.Random, check: str = "") -> str:
    while True:
        value = "".join(chance.choice(ALPHABETS.get(mark, mark)) for mark in shape)
        if not check or is_valid(value.replace(" ", ""), check):
            return value


def sample_recall(sentence: str, shape: str, check: str = "", *, chance: random.Random) -> float:
    """A value counts as masked if no four of its characters in a row can be read."""
    found = 0
    for _ in range(DRAWS):
        value = draw(shape, chance, check)
        masked = mask(sentence.replace("§", value))
        parts = (value[start : start + 4] for start in range(len(value) - 3))
        found += all(masked.count(part) <= sentence.count(part) for part in parts)
    return found / DRAWS


def refusals(text: str) -> Iterator[str]:
    for start, end in secret_spans(text):
        yield f"{find_secret(text)}: {text[max(start - 40, 0) : start + 6]!r}, {end - start} characters"


def warnings(text: str) -> Iterator[str]:
    for kind, start, end in find_personal(text):
        yield f"{kind}: {text[start:end]!r} in {text[max(start - 40, 0) : end + 20]!r}"


def holds(text: str) -> Iterator[str]:
    if name := find_malicious(text):
        yield name


def recall(kind: str, questions: list[str], chance: random.Random) -> float:
    """Plant a value at a space in each question. It counts if neither its first nor its last part can be read."""
    found = 0
    for question in questions:
        lead, shape = chance.choice(SHAPES[kind])
        value = draw(shape, chance)
        value += CHECK_DIGITS[kind](value) if kind in CHECK_DIGITS else ""
        place = chance.choice([0, *(index for index, each in enumerate(question) if each == " ")])
        masked = mask(question[:place] + chance.choice(SENTENCES).format(lead + value) + question[place:])
        hidden = value.removesuffix("@db.acme.io")
        found += all(masked.count(part) <= question.count(part) for part in (hidden[:6], hidden[-6:]))
    return found / len(questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds arena-hard/, vicuna80/ and llmbar/")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    questions, answers = load_texts(options.data, "arena-hard")
    sets = {"arena-hard questions": questions, "arena-hard answers": answers}
    sets["vicuna80 questions"], sets["vicuna80 answers"] = load_texts(options.data, "vicuna80")
    sets |= load_other_texts(options.data)
    for name, texts in sets.items():
        for screen in (refusals, warnings, holds):
            hits = {key: found for key, text in texts.items() if (found := list(screen(text)))}
            print(f"{name}, {screen.__name__}: {len(hits)} of {len(texts)} ({len(hits) / len(texts):.1%})")
            for key, found in hits.items():
                print(*(f"  {key} {hit}" for hit in found), sep="\n")
    for kind in SHAPES:
        print(f"Planted {kind}: {recall(kind, list(questions.values()), random.Random(options.seed)):.1%} masked")
    for name, samples in (("credentials", CREDENTIALS), ("personal numbers", NUMBERS)):
        shares = {sample[0]: sample_recall(*sample, chance=random.Random(options.seed)) for sample in samples}
        print(f"{len(shares)} samples of {name}: {sum(shares.values()) / len(shares):.1%} masked")
        print(*(f"  {share:.0%} {sentence!r}" for sentence, share in shares.items() if share < 1), sep="\n")


if __name__ == "__main__":
    main()
