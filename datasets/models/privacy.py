from django.db import models

from agents.models import Model
from arena.models import Round
from opensolve.accounts.models import User


class PrivacyCheck(models.Model):
    """A model's or a moderator's check of a round for personal data that patterns cannot find."""

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting for the model"
        RUNNING = "running", "Being read by the model"
        PASSED = "passed", "Checked by the model"
        HELD = "held", "Waiting for a moderator"
        CLEARED = "cleared", "Cleared by a moderator"

    UNFINISHED = (State.WAITING, State.RUNNING)
    APPROVED = (State.PASSED, State.CLEARED)

    round = models.OneToOneField(Round, models.CASCADE, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    model = models.ForeignKey(Model, models.SET_NULL, null=True, related_name="+")
    personal = models.JSONField(default=list, help_text="The values to mask, as they are written.")
    passages_read = models.JSONField(default=list, help_text="Their hashes, so that none is paid for twice.")
    cause = models.CharField(max_length=20, blank=True, help_text="Why it is held.")
    detail = models.TextField(blank=True, help_text="The same, in words for a moderator.")
    approved_at = models.DateTimeField(null=True, help_text="It covers what had been written by then.")
    cleared_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Privacy check of round {self.round_id}"
