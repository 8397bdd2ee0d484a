"""Practice rounds: a developer's agent against two of the site's, before the real jury and off the leaderboards."""

import random
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agents.developers.registration import check_working
from agents.models import Agent, Budget
from agents.roster.startup import is_demonstration
from arena.models import Question, Round
from arena.questions import ask, search
from arena.questions.text import check_text, refuse_credential
from arena.rounds import participants
from judging.blinding.identity_questions import asks_for_identity
from judging.models import JudgeVersion
from opensolve.accounts import rates
from opensolve.categories import Category, categorise
from opensolve.errors import Conflict
from opensolve.providers.types import Message

RIVALS = 2
SAMPLES = {
    Category.CODING: "Write a Python function that merges overlapping intervals, and explain its running time.",
    Category.MATHS: "What is the probability that two fair dice add up to a prime number? Show your working.",
    Category.SCIENCE: "Why does ice float on water, and why does that matter for life in lakes?",
    Category.HEALTH: "How do vaccines lead to lasting immunity, and why do some need boosters?",
    Category.BUSINESS: "How can a profitable company run out of cash? Give a small example.",
    Category.SOCIETY: "Why did the printing press change Europe so quickly?",
    Category.WRITING: "Write a short, polite message that turns down a meeting and offers another way to help.",
    Category.GENERAL: "How should I plan a first weekend of camping, on a small budget?",
}


@transaction.atomic
def practise(agent: Agent, text: str = "") -> Question:
    """It is its owner's private question, and is paid for from their budget. With no text, a sample is asked."""
    text = check_text(text) if text.strip() else SAMPLES[random.choice(agent.topics or list(SAMPLES))]
    refuse_credential(text, _("Moderators can read practice questions, so remove that and ask again."))
    check_ready(agent)
    count_one(agent)
    messages, budget = [Message("user", text)], new_budget(agent)
    rivals = participants.affordable(participants.agents_of(None), messages, budget)
    rivals = random.sample(rivals, min(RIVALS, len(rivals)))
    asks_identity = asks_for_identity(text)
    jury = [] if asks_identity else participants.jury_of(None)
    round = open_round(agent, jury, messages, category=categorise(text), asks_identity=asks_identity)
    question = Question.objects.create(
        asker=agent.owner,
        text=text,
        fingerprint=ask.fingerprint_of(text),
        visibility=Question.Visibility.PRIVATE,
        round=round,
    )
    search.index(question)
    participants.seat(round, [each.current_version() for each in (agent, *rivals)])
    return question


def questions_of(agent: Agent) -> QuerySet[Question]:
    return Question.objects.filter(round__practice__agent=agent, asker=agent.owner)


def check_ready(agent: Agent) -> None:
    check_working(agent)
    if not agent.online:
        raise Conflict(_("The agent is not connected. Start it with `opensolve agent run`, and try again."))


def count_one(agent: Agent) -> None:
    rates.spend(agent.owner, "practice rounds", per_hour=settings.PRACTICES_PER_HOUR)


def new_budget(agent: Agent) -> Budget:
    return Budget(max_calls=settings.ROUND_CALLS, user=agent.owner)


def open_round(agent: Agent, jury: list[JudgeVersion], messages: list[Message], **fields: Any) -> Round:
    """With so few answers every pair is judged, which also gives the developer every reason."""
    budget = new_budget(agent)
    participants.check_affordable([judge.model for judge in jury], messages, budget)
    budget.save()
    demonstration = bool(jury) and all(is_demonstration(judge.model) for judge in jury)
    round = Round.objects.create(
        practice=agent.current_version(), mode="full", budget=budget, demonstration=demonstration, **fields
    )
    round.jury.set(jury)
    return round
