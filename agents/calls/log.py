"""Failed calls, in the server's log. The provider's own words can quote a question, so they stay in the call's row."""

import logging

from agents.models import Call

logger = logging.getLogger(__name__)


def failure(call: Call) -> None:
    if call.cause:
        facts = {"call": call.pk, "model": call.model, "purpose": call.purpose, "cause": call.cause}
        logger.info("A call failed", extra={"facts": facts | {"will_retry": not call.settled}})
