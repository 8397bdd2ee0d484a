from typing import Any

from django.http import HttpRequest

from judging.models import Alert


def alerts(request: HttpRequest) -> dict[str, Any]:
    """Every page tells a moderator of the alerts that nobody has marked as seen."""
    user = getattr(request, "user", None)
    if not (user and user.is_staff and user.has_perm("judging.view_alert")):
        return {}
    return {"judge_alerts": Alert.unseen().select_related("judge__model")}
