from django.db import models

from arena.models.answer import Answer
from arena.models.round import Round
from judging.models import JudgeVersion
from judging.verdicts import Choice

CHOICES = [(choice.value, choice.value) for choice in Choice]


class Match(models.Model):
    """Two answers of one round, `a` being the one with the lower id."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="matches")
    a = models.ForeignKey(Answer, models.CASCADE, related_name="+", db_index=False)
    b = models.ForeignKey(Answer, models.CASCADE, related_name="+")

    class Meta:
        verbose_name_plural = "matches"
        constraints = [models.UniqueConstraint(fields=["a", "b"], name="one_match_per_pair")]

    def __str__(self) -> str:
        return f"{self.a} against {self.b}"


class Ballot(models.Model):
    """One judge's verdict on one match in one displayed order. Once it has ended, only voiding changes it."""

    class State(models.TextChoices):
        PENDING = "pending"
        CAST = "cast"
        FAILED = "failed"

    class Selection(models.TextChoices):
        PLANNED = "planned", "Fixed in advance"
        ADAPTIVE = "adaptive", "Chosen in the light of earlier verdicts"
        SCREENING = "screening", "Cast by the screening judge"
        IMPORTED = "imported", "Recorded elsewhere"

    UNBIASED = (Selection.PLANNED, Selection.IMPORTED)

    round = models.ForeignKey(Round, models.CASCADE, related_name="ballots")
    match = models.ForeignKey(Match, models.CASCADE, related_name="ballots")
    judge = models.ForeignKey(JudgeVersion, models.PROTECT, related_name="ballots")
    first = models.ForeignKey(Answer, models.CASCADE, related_name="+", db_index=False)
    second = models.ForeignKey(Answer, models.CASCADE, related_name="+")
    selection = models.CharField(max_length=10, choices=Selection)
    wave = models.PositiveSmallIntegerField()

    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    retried = models.BooleanField(default=False, help_text="Its first reply could not be read.")
    cause = models.CharField(max_length=20, blank=True)

    stated = models.CharField(max_length=10, choices=CHOICES, blank=True, help_text="A is the answer shown first.")
    choice = models.CharField(max_length=10, choices=CHOICES, blank=True, help_text="As stated, or a tie if unsure.")
    score = models.FloatField(null=True, help_text="The share of the win that goes to the answer shown first.")
    weight = models.FloatField(default=1)
    confidence = models.FloatField(null=True)
    reason = models.TextField(blank=True)
    ended_at = models.DateTimeField(null=True)
    voided_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["first", "second", "judge"], name="one_ballot_per_order")]

    def __str__(self) -> str:
        return f"Ballot {self.pk}"

    @property
    def counts(self) -> bool:
        return self.state == self.State.CAST and self.voided_at is None

    @property
    def screens(self) -> bool:
        return self.selection == self.Selection.SCREENING

    @property
    def winner(self) -> Answer | None:
        return self.first if self.choice == Choice.A else self.second if self.choice == Choice.B else None
