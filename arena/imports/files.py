"""Read and check all of an import's files, before anything is stored."""

from dataclasses import dataclass, field
from pathlib import Path

from arena.questions.text import check_text
from arena.rounds.participants import LABELS
from opensolve.categories import Category, categorise
from opensolve.errors import Refusal
from opensolve.providers.client import MAX_REPLY_CHARACTERS
from opensolve.ranking.vote_file import VoteRow, read_vote_file, require_one_spelling, tidy
from opensolve.ranking.votes import VoteError
from opensolve.text.records import Record, read_records
from opensolve.text.untrusted import printable, storable

MAX_NAME = 80
UNNAMED_JUDGE = "unnamed judge"

Order = tuple[str, str, str]  # the judge, the model shown first, the model shown second


@dataclass(frozen=True)
class Recording:
    text: str
    category: str
    answers: dict[str, str]
    verdicts: dict[Order, VoteRow] = field(default_factory=dict)
    reasons: dict[Order, str] = field(default_factory=dict)


def read_recordings(questions: Path, verdicts: Path, reasons: Path | None) -> list[Recording]:
    recordings: dict[str, Recording] = {}
    for record in read_records(questions):
        if (id := record.question_id) in recordings:
            raise record.fault(f"an earlier row has the question_id {id!r}.")
        recordings[id] = _recording(record)
    if not recordings:
        raise Refusal(f"{questions} holds no questions.")
    try:
        require_one_spelling(
            list({name: None for recording in recordings.values() for name in recording.answers}), "models"
        )
    except VoteError as error:
        raise Refusal(f"{questions}: {error}") from None
    try:
        for vote in read_vote_file(verdicts).rows():
            _add_verdict(vote, recordings)
    except VoteError as error:
        raise Refusal(f"{verdicts}: {error}") from None
    for record in read_records(reasons) if reasons else ():
        order = record.word("judge"), record.word("model_a"), record.word("model_b")
        if recording := recordings.get(record.question_id):
            recording.reasons[order] = record.text("text", required=False).strip()
    return list(recordings.values())


def _recording(record: Record) -> Recording:
    text = record.text("text")
    try:
        text = check_text(text)
    except Refusal as refusal:
        raise record.fault(str(refusal)) from None
    given = record.fields.get("answers")
    if not isinstance(given, dict) or not 1 <= len(given) <= len(LABELS):
        raise record.fault(f'answers must map from 1 to {len(LABELS)} models to their texts, as {{"alpha": "..."}}.')
    answers = {tidy(storable(name)): answer for name, answer in given.items()}
    for name, answer in answers.items():
        if not _is_name(name) or len(answers) < len(given):
            raise record.fault(f"each model needs a name of its own, of 1 to {MAX_NAME} printable characters.")
        if not isinstance(answer, str) or len(answer) > MAX_REPLY_CHARACTERS:
            raise record.fault(f"the answer of {name!r} must be text of at most {MAX_REPLY_CHARACTERS:,} characters.")
    category = str(record.fields.get("category")).strip().lower()
    return Recording(
        text,
        category if category in Category.values else categorise(text),
        {name: storable(answer) for name, answer in answers.items()},
    )


def _add_verdict(vote: VoteRow, recordings: dict[str, Recording]) -> None:
    if vote.question_id is None:
        raise VoteError("every verdict needs a question_id.")
    recording = recordings.get(vote.question_id)
    if recording is None:
        raise VoteError(f"no question has the question_id {vote.question_id!r}.")
    order = vote.judge or UNNAMED_JUDGE, vote.model_a, vote.model_b
    which = f"the verdict of {order[0]!r} on {vote.model_a!r} and {vote.model_b!r} in question {vote.question_id!r}"
    if vote.model_a == vote.model_b or not recording.answers.keys() >= {vote.model_a, vote.model_b}:
        raise VoteError(f"{which} does not name two of its answers.")
    if not _is_name(order[0]):
        raise VoteError(f"a judge's name must have at most {MAX_NAME} printable characters.")
    if vote.weight > 1:
        raise VoteError(f"{which} has a weight above 1. Scale the weights down.")
    if recording.verdicts.setdefault(order, vote) is not vote:
        raise VoteError(f"{which} appears twice. Give each judge a name of its own.")


def _is_name(name: str) -> bool:
    return 1 <= len(name) <= MAX_NAME and printable(name) == name
