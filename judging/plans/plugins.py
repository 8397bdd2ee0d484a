"""Call the operator's aggregator and guidance hook. Their errors may quote a plan, so only the type is logged."""

import copy
import logging
from pkgutil import resolve_name
from typing import Any

from django.conf import settings

from judging.plans import aggregation
from judging.plans.plan import Plan
from opensolve.errors import NotReady
from opensolve.text.untrusted import storable

MAX_GUIDANCE = 10_000

logger = logging.getLogger(__name__)


def aggregator() -> aggregation.Aggregator:
    try:
        found: Any = aggregation.BUILT_IN.get(settings.AGGREGATOR.lower()) or resolve_name(settings.AGGREGATOR)
    except (ImportError, AttributeError, ValueError):
        found = None
    if not callable(found):
        raise NotReady(
            "OPENSOLVE_AGGREGATOR must be unanimous, majority or the dotted path of a function that can be imported."
        )
    return lambda reviews: str(found(copy.deepcopy(reviews)))


def decide(reviews: aggregation.Reviews, chosen: aggregation.Aggregator) -> str | None:
    """None if the aggregator fails."""
    try:
        return aggregation.decide(reviews, chosen)
    except Exception as error:
        logger.error("OPENSOLVE_AGGREGATOR failed with %s.", type(error).__name__)
        return None


def guidance(role: str, plan: Plan) -> str | None:
    """None if the hook fails."""
    if not settings.REVIEW_GUIDANCE:
        return ""
    try:
        return storable(resolve_name(settings.REVIEW_GUIDANCE)(role, plan.text) or "")[:MAX_GUIDANCE]
    except Exception as error:
        logger.error("OPENSOLVE_REVIEW_GUIDANCE failed with %s, and is passed over.", type(error).__name__)
        return None
