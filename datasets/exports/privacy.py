"""Replace personal data, and give people pseudonyms."""

from collections.abc import Iterable

from django.utils.crypto import salted_hmac

from arena import visibility
from arena.models import Question
from arena.threads import first_of
from datasets.exports.records import Record, texts_of
from datasets.models import PrivacyCheck
from opensolve.text.rendering.markdown import plain_text
from opensolve.text.screening.together import SharedMask


def personal_values(questions: Iterable[Question]) -> dict[int, list[str]]:
    """Map each round to the values that privacy checks found anywhere in its thread, since turns repeat names."""
    first_turn = {question.round_id: first_of(question).pk for question in questions}
    thread_of = {pk: pk for pk in first_turn.values()}
    latest = list(thread_of)
    while follow_ups := dict(Question.objects.filter(parent__in=latest).values_list("pk", "parent")):
        thread_of |= {pk: thread_of[parent] for pk, parent in follow_ups.items()}
        latest = list(follow_ups)
    found: dict[int, list[str]] = {pk: [] for pk in first_turn.values()}
    checks = PrivacyCheck.objects.filter(round__questions__in=list(thread_of), approved_at__isnull=False)
    for question, personal in checks.order_by("round").values_list("round__questions", "personal"):
        found[thread_of[question]] += personal
    return {round_id: found[first] for round_id, first in first_turn.items()}


def mask_record(record: Record, personal: Iterable[str]) -> None:
    """A value has the same placeholder in the thread, the answers and the reasons."""
    forms = dict.fromkeys(form for text in texts_of(record) for form in (plain_text(text), text))
    mask = SharedMask(list(forms), personal)
    if not mask.finds_anything:
        return
    record["masked"] = True
    for message in record["messages"]:
        message["content"] = visibility.masked(message["content"], mask)
    for answer in record["answers"]:
        answer["text"] = visibility.masked(answer["text"], mask)
    for verdict in record["verdicts"]:
        verdict["reason"] = visibility.masked(verdict["reason"], mask)


def pseudonym(role: str, user_id: int | None) -> str:
    """Keyed by the site's secret and by the role, so that one person's votes and expert work cannot be linked."""
    if user_id is None:
        return ""  # the account has been deleted
    return f"{role}-{salted_hmac(f'pseudonym of a {role}', str(user_id), algorithm='sha256').hexdigest()[:16]}"
