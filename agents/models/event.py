from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.models.agent import Agent
from opensolve.accounts.models import User


class AgentEvent(models.Model):
    """A decision on an agent, or a change in its health. It is both a log entry and a notice to the owner."""

    class Kind(models.TextChoices):
        APPROVED = "approved", _("The agent is approved")
        REJECTED = "rejected", _("The agent was rejected")
        SUSPENDED = "suspended", _("The agent is suspended")
        EXTENSION_APPROVED = "extension_approved", _("The prompt extension is approved")
        EXTENSION_REJECTED = "extension_rejected", _("The prompt extension was rejected")
        UNHEALTHY = "unhealthy", _("The agent keeps failing, and is skipped until it recovers")
        RECOVERED = "recovered", _("The agent has recovered")
        GONE = "gone", _("The webhook replied 410 Gone, so the agent is paused")

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="events")
    kind = models.CharField(max_length=20, choices=Kind)
    moderator = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    reason = models.TextField(blank=True)
    cause = models.CharField(max_length=20, blank=True)
    extension = models.TextField(blank=True, help_text="The text that was decided on.")
    created_at = models.DateTimeField(auto_now_add=True)
    unseen = models.BooleanField(default=True)
    mail_owed = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "agent decisions and health"

    def __str__(self) -> str:
        return self.get_kind_display()
