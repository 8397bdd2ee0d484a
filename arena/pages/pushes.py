"""Fragments of the question page, sent when the change has committed.

Each is rendered once for an audience (the asker, or others) and a language, however many are watching.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.template.loader import render_to_string
from django.utils import translation

from arena.models import Answer, Round
from arena.rounds import blind
from opensolve import turns
from opensolve.jobs.outages import OUTAGES
from opensolve.web.live import publish

LANGUAGES = [code for code, _ in settings.LANGUAGES]
GATHER_SECONDS = 0.2

_owed: dict[int, dict[str, tuple[int, Callable[[], None]]]] = {}  # by round and fragment, with its revision
_owing = threading.Lock()


def state_html(round: Round, *, own: bool) -> str:
    cards = render_to_string("arena/cards.html", {"cards": blind.cards(round, own=own)})
    return cards + render_to_string("arena/progress.html", {"progress": blind.progress(round)})


def progress(round: Round) -> None:
    revision, answered = round.revision, round.answered

    def send() -> None:
        figures = {"progress": blind.progress(round)}
        _send(round, "arena/progress.html", figures, figures, revision=revision, answered=answered)

    _after_commit(partial(_soon, round, "progress", send))


def all_cards(round: Round) -> None:
    def send() -> None:
        now = Round.objects.get(pk=round.pk)
        contexts = ({"cards": blind.cards(now, own=own)} for own in (True, False))
        _send(round, "arena/cards.html", *contexts, cards_as_of=now.revision, answered=now.answered)

    _after_commit(partial(_soon, round, "cards", send))


def card(round: Round, answer_id: int) -> None:
    def send() -> None:
        contexts = ({"card": blind.cards(round, own=own, pk=answer_id)[0]} for own in (True, False))
        _send(round, "arena/card.html", *contexts, cards_as_of=round.revision)

    _after_commit(send)


def live_text(answer: Answer, for_asker: str, for_others: str) -> None:
    """It replaces an element that only an unfinished card has, so a late one does no harm."""
    contexts = ({"card": {"label": answer.label, "text": text}} for text in (for_asker, for_others))
    _send(answer.round, "arena/live_text.html", *contexts)


def access_changed(round: Round) -> None:
    """Have every socket check that its viewer may still watch."""
    _after_commit(lambda: publish(round.group, {"type": "check_access"}))


def _soon(round: Round, fragment: str, send: Callable[[], None]) -> None:
    """In a job, a live round's news waits a moment: its next calls start first, and close changes share one push."""
    if not round.live:
        _send_owed(round.pk, but=fragment)
        send()
        return
    with _owing:
        owed = _owed.setdefault(round.pk, {})
        is_first = not owed
        if fragment not in owed or owed[fragment][0] <= round.revision:
            owed[fragment] = round.revision, send
    if is_first:
        turns.later(GATHER_SECONDS, partial(_send_owed, round.pk))


def _send_owed(round_id: int, but: str = "") -> None:
    with _owing:
        owed = _owed.pop(round_id, {})
    owed.pop(but, None)
    with suppress(*OUTAGES):  # sockets catch up by themselves
        for _, (_, send) in sorted(owed.items()):
            send()


def _send(round: Round, template: str, for_asker: dict[str, Any], for_others: dict[str, Any], **marks: int) -> None:
    audiences = (
        [([True, False], for_asker)] if for_asker == for_others else [([True], for_asker), ([False], for_others)]
    )
    for own, context in audiences:
        readers: dict[str, list[str]] = {}
        for language in LANGUAGES:
            with translation.override(language):
                readers.setdefault(render_to_string(template, context), []).append(language)
        for html, languages in readers.items():
            publish(round.group, {"type": "fragment", "html": html, "own": own, "languages": languages, **marks})


def _after_commit(send: Callable[[], None]) -> None:
    transaction.on_commit(send, robust=True)
