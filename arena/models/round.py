from functools import cached_property

from django.db import models

from agents.models import Budget
from judging.models import JudgeVersion
from opensolve.categories import Category


class Round(models.Model):
    """One run of a question. Whoever changes a round, its answers or its ballots first takes `Round.lock`."""

    class State(models.TextChoices):
        QUEUED = "queued"
        ANSWERING = "answering"
        JUDGING = "judging"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Limit(models.TextChoices):
        CALLS = "calls", "Judging stopped at the round's cap on calls."
        TIME = "time", "Judging stopped at its deadline."

    LIVE = (State.QUEUED, State.ANSWERING, State.JUDGING)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    revision = models.PositiveIntegerField(default=0, help_text="Counts changes, so that pages can drop stale news.")
    category = models.CharField(max_length=20, choices=Category, default=Category.GENERAL)
    mode = models.CharField(max_length=10, help_text="How its matches are scheduled.")
    jury = models.ManyToManyField(JudgeVersion, related_name="+")
    screener = models.ForeignKey(JudgeVersion, models.PROTECT, null=True, related_name="+")
    screening = models.BooleanField(default=False, help_text="The jury is waiting for the screening judge.")
    budget = models.OneToOneField(Budget, models.PROTECT, related_name="+")
    demonstration = models.BooleanField(default=False, help_text="Its judges are the small default ones.")
    asks_identity = models.BooleanField(default=False, help_text="The question is about the model, so is not judged.")
    imported_as = models.CharField(
        max_length=64, blank=True, db_index=True, help_text="For a round recorded elsewhere, a hash of its texts."
    )
    limit_reached = models.CharField(max_length=10, choices=Limit, blank=True)
    ranking = models.OneToOneField("Ranking", models.SET_NULL, null=True, related_name="+")

    created_at = models.DateTimeField(auto_now_add=True)
    due = models.DateTimeField(null=True, help_text="When the present stage is closed, finished or not.")
    ended_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Round {self.pk}"

    @classmethod
    def lock(cls, round_id: int) -> "Round":
        """Held until the caller's transaction ends."""
        return cls.objects.select_for_update(no_key=True).get(pk=round_id)

    @property
    def live(self) -> bool:
        return self.state in self.LIVE

    @property
    def group(self) -> str:
        """Names both its jobs and its websockets."""
        return f"round-{self.pk}"

    @cached_property
    def question_text(self) -> str:
        """Questions that share a round have the same text."""
        return self.questions.values_list("text", flat=True)[0]
