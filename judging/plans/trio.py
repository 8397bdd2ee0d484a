"""Choose the three reviewers."""

import random
from dataclasses import dataclass
from itertools import chain, cycle, islice, zip_longest

from django.conf import settings
from django.utils.translation import gettext as _

from agents.local.catalogue import DEFAULTS
from agents.models import Model, Role
from agents.roster.startup import is_demonstration
from judging.plans.roles import ROLES
from opensolve.errors import NotReady
from opensolve.providers.runtimes import RUNTIMES


@dataclass(frozen=True)
class Reviewers:
    models: list[Model]  # one for each role, in their order
    demonstration: bool

    @property
    def labs(self) -> int:
        return len({model.lab for model in self.models})

    @property
    def warnings(self) -> list[str]:
        shared = _("The three reviewers come from fewer than three labs, so they may share blind spots.")
        small = _("This is a demonstration: the reviewers are small local models, and are often wrong.")
        return [shared] * (self.labs < len(ROLES)) + [small] * self.demonstration


def choose(roster: list[Model], seed: str) -> Reviewers:
    """Choose at random, seeded by the plan, so that resubmitting a plan cannot get it more lenient reviewers."""
    keyless = bool(roster) and all(m.origin == Model.Origin.DETECTED and RUNTIMES[m.runtime].free for m in roster)
    if keyless:
        able = [model for model in roster if not is_demonstration(model) or DEFAULTS[model.model].reviews]
    else:
        able = [model for model in roster if Role.REVIEW in model.roles]
    by_lab: dict[str, list[Model]] = {}
    for model in random.Random(seed).sample(able, len(able)):
        by_lab.setdefault(model.lab, []).append(model)
    if len(by_lab) < (1 if keyless else settings.REVIEW_LABS):
        message = _(
            "A plan needs reviewers from %(needed)s labs, and this site has them from %(labs)s. The operator can give "
            "more models the role review, or allow fewer labs with OPENSOLVE_REVIEW_LABS."
        )
        raise NotReady(message % {"needed": settings.REVIEW_LABS, "labs": len(by_lab)})
    in_turn = [model for model in chain(*zip_longest(*by_lab.values())) if model]
    chosen = list(islice(cycle(in_turn), len(ROLES)))
    return Reviewers(chosen, keyless or any(map(is_demonstration, chosen)))


def calls_tools(model: Model) -> bool:
    return not model.no_tools and (not is_demonstration(model) or DEFAULTS[model.model].calls_tools)
