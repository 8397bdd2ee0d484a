"""One round as plain data, with its personal data replaced. Every format is a pure function of it.

Releases store their records as JSON, so a field that is added here needs a migration of `Item.record`.
"""

import hashlib
import re
import unicodedata
from functools import cache
from typing import Any, Literal, TypedDict

from scipy.special import softmax

from opensolve.text.screening.personal import PLACEHOLDER
from opensolve.text.untrusted import mask_code

JURY, COMMUNITY, EXPERT = SOURCES = "jury", "community", "expert"

UNDETERMINED = "und"
SURE = 0.8
TEST_PERCENT = 10


class Message(TypedDict):
    role: Literal["user", "assistant"]
    content: str


class Answer(TypedDict):
    label: str
    model: str  # the agent version's name
    version_id: int
    model_id: str
    lab: str
    verified: bool
    text: str
    truncated: bool
    flagged: bool  # it imitates the judges' prompt or a verdict
    screened_out: bool
    worked: bool  # its asker says so
    input_tokens: int | None
    output_tokens: int | None
    seconds: float | None
    cost: float | None


class Place(TypedDict):
    label: str
    model: str
    rank: int
    score: float
    low: float
    high: float
    p_best: float


class Verdict(TypedDict):
    """A judge's ballot, a person's vote or an expert's decision. `label_a` was shown first."""

    label_source: str
    label_a: str
    label_b: str
    winner: str  # model_a, model_b, tie or both_bad
    score: float  # the share of the win that goes to A
    weight: float
    judge: str
    judge_version_id: int | None
    judge_model_id: str
    judge_flagged: bool
    prompt_version: str
    reason: str
    confidence: float | None
    selection: str
    conflicted: bool
    voided: bool
    on_leaderboard: bool


class About(TypedDict):
    """What the rows of every format say of their round."""

    question_id: str
    split: str
    date: str
    arena: str
    category: str
    language: str
    demonstration: bool
    imported: bool


class Record(TypedDict):
    about: About
    messages: list[Message]  # the thread, ending with the question
    earlier_versions: list[int]  # of the agents that wrote the thread's earlier answers
    outcome: str
    method: str
    answers: list[Answer]
    ranking: list[Place]
    verdicts: list[Verdict]
    masked: bool  # some personal data or secret was replaced


def texts_of(record: Record) -> list[str]:
    """All that a person or a model wrote."""
    return [
        *(message["content"] for message in record["messages"]),
        *(answer["text"] for answer in record["answers"]),
        *(verdict["reason"] for verdict in record["verdicts"]),
    ]


def language_of(text: str) -> str:
    """An ISO 639-1 code. Code and placeholders, which are always in English, are not read."""
    prose = PLACEHOLDER.sub("", mask_code(text[:4000])).replace("\0", "")
    model = _identifier()
    # The model's own `classify` multiplies all its features, absent ones too, which took a quarter of an export's time.
    counts = model.instance2fv(prose[:1000].lower())
    chances = softmax(counts[counts > 0] @ model.nb_ptc[counts > 0] + model.nb_pc)
    return str(model.nb_classes[chances.argmax()]) if chances.max() >= SURE else UNDETERMINED


def languages() -> list[str]:
    return [*_identifier().nb_classes, UNDETERMINED]


def split_of(text: str) -> str:
    """Choose a text's split. It is the same on every site, and ignores case, spacing and punctuation."""
    plain = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", PLACEHOLDER.sub("", text)).casefold())
    return "test" if int.from_bytes(hashlib.sha256(plain.encode()).digest()) % 100 < TEST_PERCENT else "train"


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_pickled_model(MODEL_FILE)
