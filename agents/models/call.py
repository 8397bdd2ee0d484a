"""Calls to models, and the rows that keep their spending within the caps."""

from typing import Any, ClassVar

from django.db import models

from agents.models.model import Model
from opensolve.accounts.models import User
from opensolve.providers.types import Reply

BILLION = 10**9  # dollars are counted in billionths, since SQLite has no exact decimals


class Budget(models.Model):
    """A cap on the calls made for one purpose, such as a round. Retries count."""

    user = models.ForeignKey(
        User, models.SET_NULL, null=True, related_name="+", help_text="Whose daily cap it is under."
    )
    max_calls = models.PositiveIntegerField()
    used_calls = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.used_calls} of {self.max_calls} calls"

    @property
    def calls_left(self) -> int:
        return self.max_calls - self.used_calls


class Call(models.Model):
    """One request to a model, and its result. A retry is another call."""

    PURPOSES = "answer ballot check digest doctor exam meta-review moderation practice privacy review".split()
    # Pass this to `update` to erase every field that could quote a question or a reply. The usage figures stay.
    NO_TEXT: ClassVar[dict[str, Any]] = {"request": None, "reply": "", "detail": "", "logprobs": {}}

    model = models.ForeignKey(Model, models.PROTECT, related_name="calls")
    budget = models.ForeignKey(Budget, models.SET_NULL, null=True, related_name="calls")
    purpose = models.CharField(max_length=20)
    key = models.CharField(max_length=50, blank=True, db_index=True, help_text="Names the work that it was made for.")
    settled = models.BooleanField(default=False, help_text="The last word for its key: the work is not called again.")
    started_at = models.DateTimeField(auto_now_add=True, db_index=True)
    seconds = models.FloatField(null=True)

    request = models.JSONField(null=True)
    reply = models.TextField(blank=True)
    logprobs = models.JSONField(default=dict)
    stop_reason = models.CharField(max_length=100, blank=True)
    truncated = models.BooleanField(default=False)
    cause = models.CharField(max_length=20, blank=True, help_text="Why it failed; empty if it did not.")
    detail = models.TextField(blank=True, help_text="The provider's own words.")

    input_tokens = models.PositiveIntegerField(null=True)
    output_tokens = models.PositiveIntegerField(null=True)
    cost = models.DecimalField(max_digits=18, decimal_places=10, null=True, help_text="US dollars; empty if unknown.")

    whole_reply: Reply | None = None  # includes tool calls; set only for the caller, and never stored
    earlier_seconds = 0.0  # what the tries before it took, with their pauses; never stored

    class Meta:
        indexes = [
            models.Index(fields=["started_at"], condition=models.Q(request__isnull=False), name="call_with_text")
        ]

    def __str__(self) -> str:
        return f"Call {self.pk}"

    @classmethod
    def by_developers(cls) -> models.QuerySet["Call"]:
        return cls.objects.filter(model__origin=Model.Origin.DEVELOPER)

    @classmethod
    def paid_by_site(cls) -> models.QuerySet["Call"]:
        return cls.objects.exclude(model__origin=Model.Origin.DEVELOPER)


class Scope(models.TextChoices):
    ROUND = "round"
    USER = "user"
    MODEL = "model"
    SITE = "site"


class Unit(models.TextChoices):
    DOLLARS = "dollars"
    TOKENS = "tokens"


class Tally(models.Model):
    """The usage counted against one cap: `spent` by finished calls, and `held` for calls in flight."""

    key = models.CharField(max_length=60, primary_key=True)
    scope = models.CharField(max_length=10, choices=Scope)
    subject = models.BigIntegerField(help_text="The id of the round's budget, the user or the model.")
    day = models.DateField(null=True, db_index=True, help_text="In UTC. A round has none.")
    unit = models.CharField(max_length=10, choices=Unit)
    spent = models.BigIntegerField(default=0)
    held = models.BigIntegerField(default=0)

    class Meta:
        verbose_name_plural = "tallies"

    def __str__(self) -> str:
        return self.key


class Hold(models.Model):
    """A reservation of the most that a call in flight can cost. It is deleted when the call is settled."""

    tallies = models.JSONField(help_text="The keys of the tallies that it is held in.")
    amount = models.BigIntegerField()
    until = models.DateTimeField(help_text="Past this, its worker has died and all of it counts as spent.")

    def __str__(self) -> str:
        return f"Hold {self.pk}"
