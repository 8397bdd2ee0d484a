from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.models.agent import Agent
from opensolve.accounts.models import Key


class AgentKey(Key):
    """An API key for one agent's routes. It gives no access to the rest of the owner's account."""

    class Scope(models.TextChoices):
        ANSWER = "answer", _("Take questions and answer them")
        MANAGE = "manage", _("Change settings and start practice rounds")
        READ = "read", _("Read results")

    START = "osa_"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="keys")
    scopes = models.JSONField()
    expires_at = models.DateTimeField(null=True, help_text="Set when it is rotated.")
