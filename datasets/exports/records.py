"""One round as plain data, with its personal data replaced. Every format is a pure function of it.

Releases store their records as JSON, so a field that is added here needs a migration of `Item.record`.
"""

from typing import Literal, TypedDict

JURY, COMMUNITY, EXPERT = SOURCES = "jury", "community", "expert"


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
