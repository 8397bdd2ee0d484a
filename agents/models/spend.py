from django.db import models

BILLION = 10**9  # dollars are counted in billionths, since SQLite has no exact decimals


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
