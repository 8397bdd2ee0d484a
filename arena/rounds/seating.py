"""Choose a round's agents, and give each an answer to write under a random label."""

import random

from django.conf import settings

from agents.models import Agent
from agents.seats import available_agents, fallback_agent
from arena.models import Answer, Round
from opensolve.jobs.queue import enqueue

# Not letters, which judges use for the order in which they saw two answers.
LABELS = (
    "Acacia Alder Ash Aspen Bamboo Beech Birch Cedar Cherry Cypress Elm Fir Ginkgo Hawthorn Hazel Holly Juniper Larch "
    "Laurel Linden Magnolia Maple Myrtle Oak Olive Pine Poplar Redwood Rowan Spruce Sycamore Teak Walnut Willow Yew"
).split()

_random = random.SystemRandom()


def choose_agents() -> list[Agent]:
    agents = available_agents()
    return _random.sample(agents, min(settings.SEATS, len(agents)))


def seat(round: Round, agents: list[Agent]) -> None:
    for agent, label in zip(agents, _random.sample(_free_labels(round), len(agents)), strict=True):
        answer = Answer.objects.create(round=round, version=agent.current_version(), label=label)
        enqueue("arena.answer", [answer.pk], lane=agent.model.lane, group=round.group)


def seat_fallback(round: Round, failed: Answer) -> bool:
    """The fallback gets a seat and a label of its own. The failure stays on record as a failure."""
    agent = fallback_agent(failed.version.model)
    if agent is None or round.answers.filter(version__agent=agent).exists() or not _free_labels(round):
        return False
    seat(round, [agent])
    return True


def _free_labels(round: Round) -> list[str]:
    return sorted(set(LABELS) - set(round.answers.values_list("label", flat=True)))
