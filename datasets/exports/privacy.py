"""Replace personal data, and give people pseudonyms."""

from collections.abc import Iterable

from django.utils.crypto import salted_hmac

from arena.models import Question
from arena.moderation import sight
from arena.questions.threads import earlier_turns
from datasets.exports.records import Record, texts_of
from datasets.models import PrivacyCheck
from opensolve.rendering.markdown import plain_text
from opensolve.screening.together import SharedMask


def personal_values(questions: Iterable[Question]) -> dict[int, list[str]]:
    """By round: what the privacy checks found in it, and in the earlier turns that it carries."""
    threads = {q.round_id: [*(earlier.round_id for earlier, _ in earlier_turns(q)), q.round_id] for q in questions}
    checks = PrivacyCheck.objects.filter(round__in=set().union(*threads.values()), approved_at__isnull=False)
    found = dict(checks.values_list("round", "personal"))
    return {round_id: [value for pk in rounds for value in found.get(pk, ())] for round_id, rounds in threads.items()}


def mask_record(record: Record, personal: Iterable[str]) -> None:
    """A value has the same placeholder in the thread, the answers and the reasons."""
    forms = dict.fromkeys(form for text in texts_of(record) for form in (plain_text(text), text))
    mask = SharedMask(list(forms), personal)
    if not mask.finds_anything:
        return
    record["masked"] = True
    for message in record["messages"]:
        message["content"] = sight.masked(message["content"], mask)
    for answer in record["answers"]:
        answer["text"] = sight.masked(answer["text"], mask)
    for verdict in record["verdicts"]:
        verdict["reason"] = sight.masked(verdict["reason"], mask)


def pseudonym(role: str, user_id: int | None) -> str:
    """Keyed by the site's secret and by the role, so that one person's votes and expert work cannot be linked."""
    if user_id is None:
        return ""  # the account has been deleted
    return f"{role}-{salted_hmac(f'pseudonym of a {role}', str(user_id), algorithm='sha256').hexdigest()[:16]}"
