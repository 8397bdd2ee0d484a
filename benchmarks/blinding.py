"""How often blinding lets a name through, damages a real answer, or mistakes a question for one about the model."""

import argparse
import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from judging.blinding.blinder import Blinder
from judging.blinding.identity_questions import asks_for_identity
from judging.blinding.names import own_names
from judging.blinding.placeholders import HIDDEN
from judging.blinding.reasoning import strip_reasoning

CASES = Path(__file__).with_name("blinding_cases.toml")
MARKED = re.compile("⟦(.*?)⟧")
OTHER_AUTHORS = (
    "gpt-5 claude-sonnet-5 gemini-3-pro llama-3.3-70b qwen3-32b deepseek-v4 mistral-large-4 grok-4 phi-4 nova-pro "
    "granite-4 command-a Yi-34B step-3"
).split()


class Answer(NamedTuple):
    source: str
    author: str  # empty where the data names none
    question: str
    text: str


def real_answers(data: Path) -> Iterator[Answer]:
    for file in ("vicuna80/questions.jsonl", "arena-hard/questions.jsonl", "llmbar/pairs.jsonl"):
        with (data / file).open(encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                source = f"{Path(file).parent} {row['question_id']}"
                if "answers" in row:
                    yield from (Answer(source, author, row["text"], text) for author, text in row["answers"].items())
                else:
                    yield from (Answer(source, "", row["question"], row[side]) for side in ("answer_a", "answer_b"))


def blind(question: str, text: str, *identity: str) -> str:
    return Blinder(question, own_names(*identity)).blind(strip_reasoning(text, question))


def change_to(answer: Answer, author: str) -> str:
    """Where the answer differs by more than bullets and white space, if it does. A true self-naming counts too."""
    blinded = blind(answer.question, answer.text, author)
    if _characters(blinded) == _characters(answer.text):
        return ""
    place = max(blinded.find(HIDDEN), 0)
    return f"{answer.source}: {blinded[max(place - 60, 0) : place + 60]!r}"


def _characters(text: str) -> str:
    return "".join(re.sub(r"(?m)^[ \t]*[*+•] ", "-", text).replace("\u200b", "").split())


def report(title: str, failures: list[str], total: int) -> None:
    print(f"{title}: {len(failures)} of {total}", *(f"  {failure}" for failure in failures), sep="\n")


def measure_cases(path: Path) -> None:
    cases = tomllib.loads(path.read_text(encoding="utf-8"))
    leaks, damaged = [], []
    for model, lab, question, marked in cases["self_naming"]:
        blinded = blind(question, MARKED.sub(r"\1", marked), model, lab)
        if any(name in blinded for name in MARKED.findall(marked)):
            leaks.append(f"{model}: {blinded!r}")
    for model, lab, question, text in cases["other_mentions"]:
        if (blinded := blind(question, text, model, lab)) != text:
            damaged.append(f"{model}: {blinded!r}")
    report("Self-namings that leak", leaks, len(cases["self_naming"]))
    report("Other mentions that were hidden", damaged, len(cases["other_mentions"]))
    identity, ordinary = cases["identity_questions"], cases["ordinary_questions"]
    report("Identity questions missed", [text for text in identity if not asks_for_identity(text)], len(identity))
    report("Ordinary questions taken for one", list(filter(asks_for_identity, ordinary)), len(ordinary))


def measure_real(data: Path) -> None:
    answers = list(real_answers(data))
    questions = sorted({answer.question for answer in answers})
    report("Real questions taken for identity questions", list(filter(asks_for_identity, questions)), len(questions))
    changes = {answer: change_to(answer, answer.author) for answer in answers}
    report("Real answers changed (read them: a self-naming should be)", [*filter(None, changes.values())], len(answers))
    unchanged = [answer for answer in answers if not changes[answer]]
    for author in OTHER_AUTHORS:
        further = [change for answer in unchanged if (change := change_to(answer, author))]
        report(f"Further answers changed, had {author} written them", further, len(answers))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds vicuna80, llmbar and arena-hard")
    parser.add_argument("--cases", type=Path, default=CASES, help="marked answers and questions")
    options = parser.parse_args()
    measure_cases(options.cases)
    measure_real(options.data)


if __name__ == "__main__":
    main()
