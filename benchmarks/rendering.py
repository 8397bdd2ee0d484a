"""How many real texts lose characters or structure on the page, and how well code with no fence is found.

The checks use none of the renderer's rules. They compare the source with the text of the finished HTML, and take
Python's parser, the JSON parser and the authors' own fences as the evidence of what is code.
"""

import argparse
import ast
import json
import re
import textwrap
import time
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path

from opensolve.text.rendering.markdown import render_markdown

FENCED = re.compile(r"^ *```([^`\n]*)\n(.*?)^ *``` *$", re.MULTILINE | re.DOTALL)
# Runs that cannot be markup, whatever surrounds them.
LITERAL = re.compile(
    r"[\w)]\*+[\w(]|__[a-z]+__|\*\*?(?:kw)?args|\$\{\w+\}|\\\\|[\w\]+]\\\.|&#?\w+;|^>[=\d]|\w\[\w+\]\(\w*\)",
    re.MULTILINE,
)
FORMULA = re.compile(
    r"\$\$.*?\$\$|\\\[.*?\\\]|\\begin\{(\w+\*?)\}.*?\\end\{\1\}|\\\(.*?\\\)|\$[^$\n]*\\[^$\n]*\$", re.DOTALL
)
# Each is repeated to the length of the longest question.
HOSTILE = [
    *("*a ", "**a *", "_a_", "$a ", "$", "\\(", "\\[a", "\\*", "[a](", "[", "![", "&a", "`a ``", "> ", "- ", "1. a\n"),
    *(
        "```a\n",
        "```a\n```b\n```\n",
        "x = f(1)\n",
        "# a\n",
        "a = 1\n\n",
        "$$\n",
        "|a|\n|-|\n",
        "a|",
        "$x+y$ ",
        "a = a",
        "\\a",
        "\\.",
        "x = ((",
        "a" * 399 + "\n",
        "a = " * 99 + "\n",
        "let " * 99 + "\n",
        "a: " * 130 + "\n",
        '"a' * 199 + "\n",
    ),
]


class Page(HTMLParser):
    """What a browser shows: all the text, with the numbers that it gives to list items, and each block of code."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text, self.blocks, self.numbers, self.in_code = "", [], [], False
        self.feed(render_markdown(text))
        self.code_lines = {line.strip() for block in self.blocks for line in block.splitlines()}

    def handle_starttag(self, tag, attrs):
        values = dict(attrs)
        if tag in ("ol", "ul"):
            self.numbers.append(int(values.get("start", 1)) if tag == "ol" else None)
        elif tag == "li" and self.numbers[-1] is not None:
            number = int(values.get("value", self.numbers[-1]))
            self.text += f" {number} "
            self.numbers[-1] = number + 1
        elif tag == "pre":
            self.blocks.append("")
            self.in_code = True
        elif tag == "a":
            self.text += f" {values.get('href', '')} "

    def handle_endtag(self, tag):
        if tag in ("ol", "ul"):
            self.numbers.pop()
        self.in_code &= tag != "pre"

    def handle_data(self, data):
        self.text += data
        if self.in_code:
            self.blocks[-1] += data

    def shows_as_code(self, code: str) -> bool:
        """Every character, and the indentation of each line against the others."""
        wanted = tidy(code)
        for block in self.blocks:
            lines = [line for line in block.splitlines() if line.strip()]
            starts = (number for number, line in enumerate(lines) if line.strip() == wanted[0].strip())
            if any(tidy("\n".join(lines[start : start + len(wanted)])) == wanted for start in starts):
                return True
        return False


def tidy(code: str) -> list[str]:
    return [line.rstrip() for line in textwrap.dedent(code).splitlines() if line.strip()]


def letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKD", text)))


def is_program(paragraph: str) -> bool:
    """Several lines that parse as JSON, or as Python that does something, or that mostly end as C's lines do."""
    lines = tidy(paragraph)
    if len(lines) < 2:
        return False
    if sum(bool(re.search(r"\);$|\{$|^\s*\}", line)) for line in lines) > len(lines) / 2:
        return True
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("\n".join(lines))
    except (SyntaxError, ValueError):
        return False
    return any(isinstance(node, ast.FunctionDef | ast.Import | ast.Attribute | ast.Dict) for node in ast.walk(tree))


def losses(text: str) -> Iterator[tuple[str, str]]:
    page = Page(text)
    if lost := letters(re.sub(r"\\(?:begin|end)\{\w+\*?\}|\\[A-Za-z]+", "", text)) - letters(page.text):
        yield "letters or digits", "".join(lost.elements())
    for _, code in FENCED.findall(text):
        if code.strip() and not page.shows_as_code(code):
            yield "fenced code", code
    prose = FORMULA.sub("", FENCED.sub("", text))
    for run, count in Counter(LITERAL.findall(prose)).items():
        if page.text.count(run) < count:
            yield "symbols", run
    for paragraph in re.split(r"\n\s*\n", prose):
        if "```" not in paragraph and is_program(paragraph) and not page.shows_as_code(paragraph):
            yield "code with no fence", paragraph
    if text.count("```") % 2 == 0 and "```" in text and not text.rstrip().endswith("```"):
        last_line = text.rstrip().splitlines()[-1].strip()
        if last_line in page.code_lines and last_line.endswith("."):
            yield "prose shown as code", last_line


def load(data: Path) -> dict[str, list[str]]:
    def rows(name: str) -> list[dict]:
        with (data / name).open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    asked, pairs = rows("arena-hard/questions.jsonl") + rows("vicuna80/questions.jsonl"), rows("llmbar/pairs.jsonl")
    sets = {
        "answers": [text for row in asked for text in row["answers"].values()]
        + [row[side] for row in pairs for side in ("answer_a", "answer_b")],
        "judges' texts": [row["text"] for row in rows("vicuna80/judge-texts.jsonl")],
        "questions": [row["text"] for row in asked] + [row["question"] for row in pairs],
    }
    return {name: list(dict.fromkeys(text.replace("\r\n", "\n") for text in texts)) for name, texts in sets.items()}


def report_losses(name: str, texts: list[str], verbose: bool) -> None:
    found = [lost for text in texts if (lost := dict(losses(text)))]
    print(
        f"{name}: {len(found)} of {len(texts)} lose something {dict(Counter(kind for lost in found for kind in lost))}"
    )
    blocks = [block for text in texts if "```" not in text for block in Page(text).blocks]
    print(f"  {len(blocks)} blocks of code are shown in texts that have no fence")
    if verbose:
        print(*(f"    {kind}: {sample[:200]!r}" for lost in found for kind, sample in lost.items()), sep="\n")
        print(*(f"    block: {block[:200]!r}" for block in blocks), sep="\n")


def report_unfencing(name: str, texts: list[str], verbose: bool) -> None:
    """Take the fences out of real answers. What stood inside them should still be code, and nothing else."""
    counts: Counter[str] = Counter()
    for text in texts:
        page = Page(FENCED.sub(lambda block: block[2], text))
        for label, code in FENCED.findall(text):
            if label.strip() and len(lines := tidy(code)) > 1:
                missed = [line for line in lines if line.strip() not in page.code_lines]
                counts.update(blocks=1, whole=page.shows_as_code(code), lines=len(lines), kept=len(lines) - len(missed))
                if verbose and missed:
                    print(f"    missed in {label}: {missed[:3]}"[:240])
        prose = set(map(str.strip, tidy(FENCED.sub("", text))))
        taken = prose & page.code_lines - Page(text).code_lines
        counts.update(prose=len(prose), taken=len(taken))
        if verbose and taken:
            print(f"    taken for code: {sorted(taken)[:3]}"[:240])
    print(
        f"{name}, with fences removed: {counts['whole']} of {counts['blocks']} labelled blocks are whole, "
        f"{counts['kept']} of {counts['lines']} of their lines are code, and so are {counts['taken']} of "
        f"{counts['prose']} lines of prose"
    )


def seconds_to_render(text: str) -> float:
    started = time.process_time()
    render_markdown(text)
    return time.process_time() - started


def report_growth() -> None:
    times = {unit: [seconds_to_render(unit * (size // len(unit))) for size in (15_000, 60_000)] for unit in HOSTILE}
    for unit, (short, long) in sorted(times.items(), key=lambda pair: -pair[1][1])[:5]:
        print(f"{unit!r} repeated: {short:.2f} s for 15,000 characters and {long:.2f} s for 60,000")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds arena-hard/, llmbar/ and vicuna80/")
    parser.add_argument("--verbose", action="store_true", help="print each loss, and each block that had no fence")
    options = parser.parse_args()
    sets = load(options.data)
    for name, texts in sets.items():
        report_losses(name, texts, options.verbose)
    fenced = [text for text in sets["answers"] if FENCED.search(text)]
    # The rules were developed on the first half, so the second is never printed.
    report_unfencing("first half of the answers with code", fenced[::2], options.verbose)
    report_unfencing("second half", fenced[1::2], verbose=False)
    seconds = sum(map(seconds_to_render, sets["answers"])) / len(sets["answers"])
    print(f"An answer takes {1000 * seconds:.1f} ms on average")
    report_growth()


if __name__ == "__main__":
    main()
