from django.db import models

from judging.models.version import JudgeVersion


class Weighting(models.Model):
    """One version of the judges' weights. Rankings and leaderboards name the one that they used."""

    method = models.CharField(max_length=50)
    weights = models.JSONField(help_text="By judge version's id. A judge that is not listed weighs 1.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Weighting {self.pk}"

    @classmethod
    def latest(cls) -> "Weighting | None":
        return cls.objects.order_by("pk").last()

    def of(self, judge_id: int) -> float:
        return float(self.weights.get(str(judge_id), 1))


class Scorecard(models.Model):
    """A judge version's measurements, as of the latest refit."""

    judge = models.OneToOneField(JudgeVersion, models.CASCADE, related_name="scorecard")
    weight = models.FloatField(default=1)
    flags = models.JSONField(default=list, help_text="Rules that it follows instead of reading the answers.")
    duels = models.PositiveIntegerField(default=0, help_text="Pairs that it has judged, in rounds and in its exam.")
    figures = models.JSONField(default=dict, help_text="By name: value, low, high and count.")
    baseline = models.JSONField(
        default=dict, help_text="The same figures for picking the longer answer, on the same pairs."
    )
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Scorecard of {self.judge}"


class Alert(models.Model):
    """Tells moderators of a problem with a judge. One alert stays open for as long as the problem lasts."""

    judge = models.ForeignKey(JudgeVersion, models.CASCADE, related_name="alerts")
    topic = models.CharField(max_length=50)
    message = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    seen_at = models.DateTimeField(null=True)
    cleared_at = models.DateTimeField(null=True, help_text="When it stopped being so.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["judge", "topic"], condition=models.Q(cleared_at=None), name="one_alert_while_it_lasts"
            )
        ]

    def __str__(self) -> str:
        return f"{self.judge}: {self.message}"

    @classmethod
    def unseen(cls) -> models.QuerySet["Alert"]:
        """The open alerts that nobody has marked as seen."""
        return cls.objects.filter(seen_at=None, cleared_at=None)
