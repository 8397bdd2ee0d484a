from django.db import models
from django.urls import reverse

from agents.instruction import CORE_INSTRUCTION
from agents.models.model import Model
from agents.models.version import Version
from opensolve.accounts.models import User


class Agent(models.Model):
    """A contestant."""

    class State(models.TextChoices):
        APPROVED = "approved"
        RETIRED = "retired"

    name = models.CharField(max_length=100, unique=True)
    model = models.ForeignKey(Model, models.PROTECT, related_name="agents")
    owner = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="agents")
    state = models.CharField(max_length=10, choices=State, default=State.APPROVED)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("agent", args=[self.pk])

    def current_version(self) -> "AgentVersion":
        return AgentVersion.matching(self.model, "core", CORE_INSTRUCTION, agent=self)


class AgentVersion(Version):
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="versions")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "model", "fingerprint"], name="distinct_agent_versions")
        ]

    def __str__(self) -> str:
        return self.agent.name if self.number == 1 else f"{self.agent.name} v{self.number}"
