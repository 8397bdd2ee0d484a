"""Accept a question and open its round, or call it off."""

import hashlib

from django.conf import settings
from django.db import transaction

from agents.models import Budget
from agents.roster.startup import is_demonstration
from arena.leaderboards.refit import request_refit
from arena.models import Outcome, Question, Round
from arena.models.question import Viewer
from arena.rounds import flow, screening, seating
from judging.blinding.identity_questions import asks_for_identity
from judging.jury import current_jury
from judging.models import Case
from opensolve.accounts import rates
from opensolve.accounts.models import User
from opensolve.categories import Category, categorise
from opensolve.errors import Forbidden, NotReady, Refusal, TooLarge, Unprocessable
from opensolve.screening.secrets import find_secret
from opensolve.text import storable

MAX_QUESTION = 60_000


def check_question(text: str) -> str:
    """The text as it will be stored and sent, or a refusal."""
    text = storable(text).replace("\r\n", "\n").strip()
    if len(text) > MAX_QUESTION:
        raise TooLarge(f"The question has {len(text):,} characters, and the limit is {MAX_QUESTION:,}.")
    if not any(character.isprintable() and not character.isspace() for character in text):
        raise Refusal("The question is empty. Write what you would like to ask.")
    if secret := find_secret(text):
        raise Unprocessable(
            f"The question seems to hold {secret}. It was not stored or sent. Remove that and ask again."
        )
    return text


@transaction.atomic
def ask(
    text: str,
    asker: User | None,
    *,
    visibility: str = Question.Visibility.PUBLIC,
    dataset_consent: bool = False,
    fresh: bool = False,
) -> Question:
    """With no asker, the question is the operator's, from the terminal, and no rate limit applies."""
    text = check_question(text)
    if asker:
        rates.spend(asker, "questions", per_hour=settings.QUESTIONS_PER_HOUR)
    fingerprint = fingerprint_of(text)
    earlier = None if fresh or visibility != Question.Visibility.PUBLIC else _finished_public_round(fingerprint)
    return Question.objects.create(
        asker=asker,
        text=text,
        fingerprint=fingerprint,
        visibility=visibility,
        dataset_consent=dataset_consent,
        round=earlier or _open_round(text),
        reused=earlier is not None,
    )


def cancel(question: Question, viewer: Viewer) -> None:
    if not question.asked_by(viewer):
        raise Forbidden("Only the person who asked can cancel a round.")
    flow.cancel(question.round_id)


@transaction.atomic
def correct_category(question: Question, viewer: Viewer, category: str) -> None:
    if not question.run_for(viewer):
        raise Forbidden("Only the person for whom a round was run can change its category.")
    if category not in Category.values:
        raise Refusal(f"The category must be one of: {', '.join(Category.values)}.")
    round = Round.lock(question.round_id)
    if round.category != category:
        round.category = category
        round.save()
        Case.objects.filter(pk__in=round.matches.values("case")).update(field=category)
        request_refit()


def fingerprint_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _finished_public_round(fingerprint: str) -> Round | None:
    """One that went without a ranking is not worth showing again, nor is a demonstration once there is a real jury."""
    rounds = Round.objects.filter(
        questions__fingerprint=fingerprint, questions__visibility=Question.Visibility.PUBLIC, state=Round.State.DONE
    ).exclude(ranking__outcome=Outcome.UNRANKED)
    latest = rounds.filter(imported_as="").order_by("id").last()
    if latest and latest.demonstration and not all(is_demonstration(judge.model) for judge in current_jury()):
        return None
    return latest


def _open_round(text: str) -> Round:
    category = categorise(text)
    agents = seating.choose_agents(category)
    if not agents:
        raise NotReady("No agent can answer yet. The operator can add some with `opensolve roster FILE`.")
    asks_identity = asks_for_identity(text)
    jury = [] if asks_identity else current_jury()
    screener = screening.choose_screener(len(agents)) if jury else None
    round = Round.objects.create(
        category=category,
        screener=screener,
        screening=screener is not None,
        mode=settings.JUDGING,
        budget=Budget.objects.create(max_calls=settings.ROUND_CALLS),
        demonstration=bool(jury) and all(is_demonstration(judge.model) for judge in jury),
        asks_identity=asks_identity,
    )
    round.jury.set(jury)
    seating.seat(round, agents)
    return round
