"""Lists of questions, search, and suggestions of similar ones."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Left

from arena.models import Answer, Question, Round, Term
from arena.models.question import Viewer
from opensolve.screening.masking import mask
from opensolve.terms import index_terms, likeness, query_terms

MAX_SEARCH_TERMS = 32
SIMILAR = 5
SIMILAR_FROM = 0.4
OPENING = 240
_READ = 4000  # of each text, so that what straddles the opening's end is still masked


@dataclass(frozen=True)
class Row:
    question: Question  # loaded without its text
    opening: str
    answers: int
    mine: bool


def index(question: Question) -> None:
    """The masked text, or a search could confirm a hidden number."""
    Term.objects.bulk_create(Term(question=question, text=term) for term in index_terms(mask(question.text)))


def open_to(viewer: Viewer) -> QuerySet[Question]:
    """What is listed for everyone, and the viewer's own."""
    return Question.listed() | Question.objects.filter(asker=viewer) if viewer.is_authenticated else Question.listed()


def search(questions: QuerySet[Question], words: str) -> QuerySet[Question]:
    """Those that hold every word."""
    terms = query_terms(words[:1000])[:MAX_SEARCH_TERMS]
    return questions.filter(pk__in=_holding(terms, len(terms)).values("question"))


def similar(text: str, viewer: Viewer) -> list[Row]:
    terms = query_terms(text[:OPENING])[:MAX_SEARCH_TERMS]
    if len(terms) < 2:
        return []
    answered = open_to(viewer).filter(round__state=Round.State.DONE, parent=None)
    likely = _holding(terms, 2).filter(question__in=answered)[:50]
    found = rows(Question.objects.filter(pk__in=[hit["question"] for hit in likely]).order_by("-pk"), viewer)
    scored = {row.question.fingerprint: (likeness(text[:OPENING], row.opening), row) for row in reversed(found)}
    best = sorted(scored.values(), key=lambda pair: -pair[0])
    return [row for score, row in best[:SIMILAR] if score >= SIMILAR_FROM]


def rows(questions: QuerySet[Question], viewer: Viewer) -> list[Row]:
    """In two queries, however many there are."""
    found = list(questions.select_related("round__arena").defer("text").annotate(start=Left("text", _READ)))
    arrived = Answer.objects.filter(round__in=[question.round_id for question in found]).order_by().values_list("round")
    answers = dict(arrived.annotate(count=Count("pk", filter=Q(state=Answer.State.ANSWERED))))
    return [
        Row(
            q,
            (q.start if q.asked_by(viewer) else mask(q.start))[:OPENING],
            answers.get(q.round_id, 0),
            q.asked_by(viewer),
        )
        for q in found
    ]


def _holding(terms: list[str], least: int) -> QuerySet[Term, Any]:
    """The questions with at least so many of the terms, those with most first."""
    counted = Term.objects.filter(text__in=terms).values("question").annotate(hits=Count("pk"))
    return counted.filter(hits__gte=least).order_by("-hits", "-question")
