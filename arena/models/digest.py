from django.db import models

from agents.models import Model
from arena.models.round import Round


class Digest(models.Model):
    """Where a round's leading answers agree and differ. It is pending while it has no text and no cause."""

    round = models.OneToOneField(Round, models.CASCADE, related_name="+")
    model = models.ForeignKey(Model, models.PROTECT, related_name="+")
    prompt_version = models.CharField(max_length=50)
    labels = models.JSONField(help_text="Of the answers that it covers.")
    text = models.TextField(blank=True)
    cause = models.CharField(max_length=20, blank=True)

    def __str__(self) -> str:
        return f"Digest {self.pk}"

    @property
    def state(self) -> str:
        return "failed" if self.cause else "done" if self.text else "pending"
