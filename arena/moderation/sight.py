"""What a viewer may read. `own` means that the round was run for them, so its text needs no screening."""

from collections.abc import Callable

from arena.models import Clearance, Question
from arena.models.question import Viewer
from opensolve.errors import Forbidden
from opensolve.rendering.markdown import plain_text
from opensolve.screening.malicious import find_malicious
from opensolve.screening.masking import mask, mask_so_far
from opensolve.screening.words import find_listed, without_unfinished


def may_read(question: Question, viewer: Viewer) -> bool:
    """Answers give their question away, so while it is withheld, they are too."""
    return question.asked_by(viewer) or question.round.clearance == Clearance.CLEAR


def check_readable(question: Question, viewer: Viewer) -> None:
    if not may_read(question, viewer):
        raise Forbidden(question.round.get_clearance_display())


def question_text(question: Question, viewer: Viewer) -> str:
    if question.asked_by(viewer):
        return question.text
    return masked(question.text) if may_read(question, viewer) else ""


def withheld(clearance: str, *, own: bool) -> Clearance | None:
    """Why an answer cannot be read."""
    return None if clearance == Clearance.CLEAR or (own and clearance != Clearance.HIDDEN) else Clearance(clearance)


def answer_text(text: str, clearance: str, *, own: bool) -> str:
    if withheld(clearance, own=own):
        return ""
    return text if own else masked(text)


def live_text(partial: str, clearance: str, words: tuple[str, ...]) -> str:
    """What others may read of an answer that is still arriving."""
    if clearance != Clearance.CLEAR or pattern_finding(partial, words):
        return ""
    return masked(mask_so_far(without_unfinished(partial, words)))


def remark(text: str, words: tuple[str, ...], *, own: bool) -> str:
    """What a judge, an expert or the summariser wrote about answers, and so may quote."""
    if own:
        return text
    return "" if pattern_finding(text, words) else masked(text)


def masked(text: str, mask: Callable[[str], str] = mask) -> str:
    """A line whose markup hides any part of a value from the patterns, as in `ada\\_king@…`, loses that markup."""

    def exposed(line: str) -> str:
        plain = plain_text(line)
        left = _letters(mask(plain))
        return line if left == _letters(plain) or left == _letters(plain_text(mask(line))) else plain

    plain = plain_text(text)
    return mask(text if mask(plain) == plain else "\n".join(map(exposed, text.split("\n"))))


def pattern_finding(text: str, words: tuple[str, ...]) -> str:
    """Why the text should wait for a moderator. Personal data and secrets need not: they are masked."""
    plain = plain_text(text)
    if harm := find_malicious(text) or find_malicious(plain):
        return f"It seems to hold malicious code: {harm}."
    if word := find_listed(f"{text}\n\n{plain}", words):
        return f"It holds the listed word “{word}”."
    return ""


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
