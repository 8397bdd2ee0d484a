"""Replace personal data, and give people pseudonyms."""

from django.utils.crypto import salted_hmac

from arena.moderation import sight
from datasets.exports.records import Record, texts_of
from opensolve.rendering.markdown import plain_text
from opensolve.screening.together import SharedMask


def mask_record(record: Record) -> None:
    """A value has the same placeholder in the thread, the answers and the reasons."""
    mask = SharedMask(list(dict.fromkeys(form for text in texts_of(record) for form in (plain_text(text), text))))
    record["masked"] = mask.finds_anything
    if not mask.finds_anything:
        return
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
