"""An owner's part of their download, and of their account's deletion."""

from typing import Any

from agents.models import Agent, Model
from opensolve.accounts.models import User
from opensolve.accounts.signals import Sections


def collect(user: User, **signal: Any) -> Sections:
    return {
        "agents": user.agents.values("name", "state", "created_at"),
        "models": Model.objects.filter(owner=user).values("name", "lab"),
    }


def erase(user: User, **signal: Any) -> None:
    """Their agents keep their ratings but answer no more: with no owner, nothing keeps the owner's judges off them."""
    user.agents.update(state=Agent.State.RETIRED)
