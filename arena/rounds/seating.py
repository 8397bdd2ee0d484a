"""Choose a round's agents, and give each an answer to write under a random label."""

import random

from django.conf import settings

from agents.models import Agent, AgentVersion
from agents.seats import available_agents, fallback_agent
from arena.leaderboards.records import records_in
from arena.models import Answer, Round
from opensolve.jobs.queue import enqueue
from opensolve.ranking.invitations import invite
from opensolve.ranking.logistic import ELO_MEAN

# Not letters, which judges use for the order in which they saw two answers.
LABELS = (
    "Acacia Alder Ash Aspen Bamboo Beech Birch Cedar Cherry Cypress Elm Fir Ginkgo Hawthorn Hazel Holly Juniper Larch "
    "Laurel Linden Magnolia Maple Myrtle Oak Olive Pine Poplar Redwood Rowan Spruce Sycamore Teak Walnut Willow Yew"
).split()

_random = random.SystemRandom()


def choose_agents(category: str) -> list[AgentVersion]:
    versions = {version.pk: version for version in map(Agent.current_version, available_agents())}
    records = records_in(category, versions.values())
    return [versions[pk] for pk in invite({pk: records.get(pk) for pk in versions}, settings.SEATS, _random)]


def seat(round: Round, versions: list[AgentVersion]) -> None:
    records = records_in(round.category, versions)
    for version, label in zip(versions, draw_labels(round, len(versions)), strict=True):
        prior = records[version.pk].score - ELO_MEAN if version.pk in records else 0
        answer = Answer.objects.create(round=round, version=version, label=label, prior=prior)
        enqueue("arena.answer", [answer.pk], lane=version.model.lane, group=round.group)


def seat_fallback(round: Round, failed: Answer) -> bool:
    """The fallback gets a seat and a label of its own. The failure stays on record as a failure."""
    agent = fallback_agent(failed.version.model)
    if agent is None or round.answers.filter(version__agent=agent).exists() or not _free_labels(round):
        return False
    seat(round, [agent.current_version()])
    return True


def draw_labels(round: Round, count: int) -> list[str]:
    return _random.sample(_free_labels(round), count)


def _free_labels(round: Round) -> list[str]:
    return sorted(set(LABELS) - set(round.answers.values_list("label", flat=True)))
