"""Fragments of the question page, rendered once for all its viewers and sent when the change has committed."""

from collections.abc import Callable

from django.db import transaction
from django.template.loader import render_to_string

from arena.models import Answer, Round
from arena.rounds import blind
from opensolve.live import publish


def progress_html(round: Round) -> str:
    return render_to_string("arena/progress.html", {"progress": blind.progress(round)})


def cards_html(round: Round) -> str:
    return render_to_string("arena/cards.html", {"cards": blind.cards(round.pk)})


def progress(round: Round) -> None:
    _after_commit(round, lambda: progress_html(round), revision=round.revision)


def all_cards(round: Round) -> None:
    _after_commit(round, lambda: cards_html(round))


def card(answer: Answer) -> None:
    def html() -> str:
        return render_to_string("arena/card.html", {"card": blind.cards(answer.round_id, pk=answer.pk)[0]})

    _after_commit(answer.round, html)


def live_text(answer: Answer, text: str) -> None:
    """It replaces an element that only an unfinished card has, so a late one does no harm."""
    html = render_to_string("arena/live_text.html", {"card": {"label": answer.label, "text": text}})
    publish(answer.round.group, {"type": "fragment", "html": html})


def _after_commit(round: Round, html: Callable[[], str], **marks: int) -> None:
    transaction.on_commit(lambda: publish(round.group, {"type": "fragment", "html": html(), **marks}), robust=True)
