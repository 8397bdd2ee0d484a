"""What waits for a moderator, for the admin's front page and the metrics."""

from agents.developers.approval import WAITING
from agents.models import Agent
from arena.models import Concern
from judging.models import Alert, Case, Expert


def waiting() -> dict[str, int]:
    return {
        "concerns": Concern.objects.filter(open=True).count(),
        "agents": Agent.of_developers().filter(WAITING).count(),
        "cases": Case.objects.filter(state=Case.State.ARBITRATION).count(),
        "experts": Expert.objects.filter(state=Expert.State.APPLIED).count(),
        "alerts": Alert.unseen().count(),
    }
