import uuid
from datetime import timedelta

from django.db import models
from django.utils import timezone

from agents.models import Model
from arena.models import Round
from opensolve.accounts.models import User

SILENT_FOR = timedelta(minutes=2)


class Export(models.Model):
    """The progress of one download. The data itself is never stored."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    choices = models.JSONField(help_text="As they were given to `ExportForm`.")
    total = models.PositiveIntegerField(null=True, help_text="Rounds to read. Empty until the download begins.")
    done = models.PositiveIntegerField(default=0)
    rows = models.PositiveBigIntegerField(default=0)
    held_back = models.PositiveIntegerField(default=0, help_text="Rounds left out for their privacy check.")
    finished = models.BooleanField(default=False)
    updated_at = models.DateTimeField(auto_now=True, db_index=True)

    def __str__(self) -> str:
        return f"Export {self.pk}"

    @property
    def state(self) -> str:
        if self.finished:
            return "done"
        if self.updated_at < timezone.now() - SILENT_FOR:
            return "stopped"
        return "waiting" if self.total is None else "running"


class Exclusion(models.Model):
    """A model whose answers and ballots are in no export."""

    model = models.OneToOneField(
        Model, models.PROTECT, related_name="+", help_text="Other agents and judges with its model id are left out too."
    )
    whole_lab = models.BooleanField(default=False, help_text="Also every other model of its lab, now and later.")
    reason = models.CharField(max_length=300, blank=True, help_text="For your own record. It is not published.")

    class Meta:
        verbose_name = "excluded model"

    def __str__(self) -> str:
        return f"All of {self.model.lab}" if self.whole_lab else self.model.name


class Omission(models.Model):
    """A round that a moderator has taken out of every export and release. It stays on the site."""

    round = models.OneToOneField(Round, models.CASCADE, related_name="+")
    moderator = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    reason = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "omitted round"

    def __str__(self) -> str:
        return f"Round {self.round_id}"
