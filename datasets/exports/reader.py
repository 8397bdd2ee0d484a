"""Read ended rounds into records, a batch at a time."""

from collections.abc import Sequence

from django.contrib.auth.models import AnonymousUser

from agents.models import AgentVersion
from arena import visibility
from arena.models import Answer, ListedWord, Place, Question
from arena.models.question import Viewer
from arena.threads import earlier_turns
from datasets.exports import privacy, records
from datasets.exports.records import Message, Record
from datasets.exports.verdicts import read_verdicts

ANYONE = AnonymousUser()


def read_records(questions: Sequence[Question], viewer: Viewer = ANYONE) -> list[Record]:
    """Read the questions' rounds, with personal data and secrets replaced."""
    found, personal = unmasked_records(questions, viewer), privacy.personal_values(questions)
    for question, record in zip(questions, found, strict=True):
        asked_texts = [message["content"] for message in record["messages"][::2]]
        # Masked alone, so that its answers cannot move it.
        record["about"]["split"] = records.split_of(visibility.masked(asked_texts[0]))
        record["about"]["language"] = records.language_of("\n".join(reversed(asked_texts)))
        privacy.mask_record(record, personal[question.round_id])
    return found


def unmasked_records(questions: Sequence[Question], viewer: Viewer = ANYONE) -> list[Record]:
    """Read one record per question, with the answers that the viewer may read. No two may share a round."""
    asked = {question.round_id: question for question in questions}
    found = {round_id: _begin(question, viewer) for round_id, question in asked.items()}
    answers = {
        answer.pk: answer
        for answer in Answer.objects.filter(round__in=list(asked), state=Answer.State.ANSWERED).defer("blind_text")
        if not visibility.withheld(answer.clearance, own=asked[answer.round_id].run_for(viewer))
    }
    versions = AgentVersion.objects.select_related("agent").in_bulk({answer.version_id for answer in answers.values()})
    for answer in answers.values():
        found[answer.round_id]["answers"].append(_answer(answer, versions[answer.version_id], asked[answer.round_id]))
    for place in Place.objects.filter(ranking__in=[question.round.ranking_id for question in questions]):
        if placed := answers.get(place.answer_id):
            found[placed.round_id]["ranking"].append(_place(place, placed.label, versions[placed.version_id]))
    rounds, words = {round_id: question.round for round_id, question in asked.items()}, ListedWord.all_of_them()
    for round_id, verdict in read_verdicts(rounds, answers):
        if verdict["reason"] and visibility.pattern_finding(verdict["reason"], words):
            verdict["reason"] = ""  # the site hides such a reason too
        found[round_id]["verdicts"].append(verdict)
    return list(found.values())


def _begin(question: Question, viewer: Viewer) -> Record:
    """Start a question's record. Earlier answers are blinded, as they were when the agents were sent them."""
    round, turns = question.round, earlier_turns(question)
    assert round.ranking, "the round has ended"
    messages: list[Message] = []
    for earlier, answer in turns:
        hidden = visibility.withheld(answer.clearance, own=earlier.run_for(viewer))
        messages.append({"role": "user", "content": earlier.text})
        messages.append({"role": "assistant", "content": "" if hidden else answer.blind_text})
    return {
        "about": {
            "question_id": question.slug,
            "split": "",
            "date": round.created_at.date().isoformat(),
            "arena": round.arena.slug if round.arena else "",
            "category": round.category,
            "language": "",
            "demonstration": round.demonstration,
            "imported": round.recorded_elsewhere,
        },
        "messages": [*messages, {"role": "user", "content": question.text}],
        "earlier_versions": [answer.version_id for _, answer in turns],
        "outcome": round.ranking.outcome,
        "method": round.ranking.method,
        "answers": [],
        "ranking": [],
        "verdicts": [],
        "masked": False,
    }


def _answer(answer: Answer, version: AgentVersion, question: Question) -> records.Answer:
    return {
        "label": answer.label,
        "model": str(version),
        "version_id": version.pk,
        "model_id": version.model_name if version.verified else "",  # an unverified id is whatever a developer typed
        "lab": version.lab if version.verified else "",
        "verified": version.verified,
        "text": answer.text,
        "truncated": answer.truncated,
        "flagged": answer.flagged,
        "screened_out": answer.screened_out,
        "worked": question.worked_id == answer.pk,
        "input_tokens": answer.input_tokens,
        "output_tokens": answer.output_tokens,
        "seconds": answer.seconds,
        "cost": None if answer.cost is None else float(answer.cost),
    }


def _place(place: Place, label: str, version: AgentVersion) -> records.Place:
    return {
        "label": label,
        "model": str(version),
        "rank": place.rank,
        "score": place.score,
        "low": place.low,
        "high": place.high,
        "p_best": place.p_best,
    }
