from typing import Any

from django.http import HttpRequest

from judging.models import Alert


def alerts(request: HttpRequest) -> dict[str, Any]:
    """Add the unseen judge alerts to the context of every page that a moderator views."""
    user = getattr(request, "user", None)
    if not (user and user.is_staff and user.has_perm("judging.view_alert")):
        return {}
    return {"judge_alerts": Alert.unseen().select_related("judge__model")}
