"""Who would see a question, and what its round would be likely to cost."""

import ipaddress
from dataclasses import dataclass
from decimal import Decimal
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.translation import gettext as _

from agents.calls.budgets import BYTES_PER_TOKEN, price_of
from agents.models import Model, Role
from agents.seats import competing, limit_per_owner
from arena.models import Arena, Question
from arena.rounds import digests, participants
from arena.rounds.moderation import moderating_model
from judging import prompts
from judging.judge import VERDICT_TOKENS
from opensolve.providers.types import Usage

ANSWER_TOKENS = 600


@dataclass(frozen=True)
class Quote:
    agents: int
    judges: list[Model]
    providers: list[str]
    cost: Decimal
    unpriced: bool  # some calls are left out of the cost


def quote(arena: Arena | None, text: str, *, visibility: str) -> Quote:
    private = visibility == Question.Visibility.PRIVATE
    developers = participants.members_of(arena, competing()) if visibility == Question.Visibility.PUBLIC else []
    answering = [agent.model for agent in participants.agents_of(arena)]
    judges = [judge.model for judge in participants.jury_of(arena)]
    moderating = [] if private else list(filter(None, [moderating_model()]))
    summarising = list(filter(None, [digests.summariser()]))
    candidates = len(answering) + len(limit_per_owner(agent for agent in developers if agent.online))
    seats, asked = min(candidates, settings.SEATS), len(text.encode()) // BYTES_PER_TOKEN
    instruction = len(prompts.INSTRUCTION) // BYTES_PER_TOKEN
    work = [
        (answering, seats / max(candidates, 1), Usage(asked, ANSWER_TOKENS)),
        (judges, _ballots_each(seats), Usage(instruction + asked + 2 * ANSWER_TOKENS, VERDICT_TOKENS)),
        (moderating, seats + 1, Usage(instruction + ANSWER_TOKENS, VERDICT_TOKENS)),
        (summarising, 1, Usage(instruction + asked + digests.LEADERS * ANSWER_TOKENS, ANSWER_TOKENS)),
    ]
    prices = [(price_of(model, usage), calls) for models, calls, usage in work for model in models]
    cost = sum((price * Decimal(calls) for price, calls in prices if price), Decimal(0))
    everyone = [*answering, *judges, *moderating, *summarising, *Model.with_role(Role.SCREEN), *_fallbacks(answering)]
    return Quote(
        seats,
        judges,
        sorted(set(map(_provider, everyone))) + [_("developers’ own agents")] * bool(developers),
        min(cost, settings.DOLLAR_CAPS["round"]),
        any(price is None for price, _calls in prices),
    )


def _ballots_each(seats: int) -> float:
    """Adaptive judging makes about half of a full schedule's calls with six answers, and two fifths with ten."""
    share = 1 if settings.JUDGING == "full" else min(max(3.2 / max(seats, 1), 0.4), 1)
    return share * seats * (seats - 1)


def _fallbacks(models: list[Model]) -> list[Model]:
    enabled, reached = Model.objects.filter(enabled=True).in_bulk(), list(models)
    for model in reached:
        if (fallback := enabled.get(model.fallback_id)) and fallback not in reached:
            reached.append(fallback)
    return reached


def _provider(model: Model) -> str:
    """Name the host that a model's calls go to, without disclosing an address inside the operator's network."""
    host = urlsplit(model.address).hostname or ""
    try:
        public = ipaddress.ip_address(host).is_global
    except ValueError:
        public = "." in host and not host.endswith((".local", ".internal", ".lan", ".localhost", ".home.arpa"))
    return host if public else _("this site’s own servers")
