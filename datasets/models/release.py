from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from arena.models import Round
from opensolve.accounts.models import User

# Keyed by Hugging Face's licence identifiers.
LICENCES = {
    "cc-by-4.0": "CC BY 4.0",
    "cc-by-sa-4.0": "CC BY-SA 4.0",
    "cc-by-nc-4.0": "CC BY-NC 4.0",
    "cc0-1.0": "CC0 1.0",
    "odc-by": "ODC-By 1.0",
    "apache-2.0": "Apache 2.0",
}


class Release(models.Model):
    """A frozen dataset. Take `Release.lock` before changing a release or its items."""

    class State(models.TextChoices):
        DRAFTING = "drafting", "Being drafted"
        CHECKING = "checking", "Being checked by the moderating model"
        REVIEW = "review", "In review"
        BUILDING = "building", _("Being issued")
        PUBLISHED = "published", _("Published")
        CLOSED = "closed", _("Taken down")

    title = models.CharField(max_length=100)
    description = models.TextField(max_length=2000, blank=True, help_text="Opens the card. Credit imported data here.")
    licence = models.CharField(max_length=20, choices=LICENCES, default="cc-by-4.0")
    choices = models.JSONField(default=dict, help_text="Its filters, as they were given to `SelectionForm`.")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFTING)
    fault = models.TextField(blank=True, help_text="Why its drafting or building gave up.")
    changes = models.PositiveIntegerField(default=0, help_text="Counts withdrawals, so that a build can notice one.")

    revision = models.PositiveIntegerField(default=0, help_text="How often it has been issued.")
    manifest = models.JSONField(default=dict, help_text="Of the latest revision, as it was signed.")
    versions = models.JSONField(default=dict, help_text="The ids of the agents' and judges' versions in its files.")
    keeps_leaderboard = models.BooleanField(default=False, help_text="Its next revision has the same one.")
    sha256 = models.CharField(max_length=64, blank=True)
    size = models.PositiveBigIntegerField(default=0)

    drafted_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    published_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    issued_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("release", args=[self.pk])

    @classmethod
    def lock(cls, release_id: int) -> "Release":
        """Lock the release's row until the transaction ends. If a round's lock is needed too, take that first."""
        return cls.objects.select_for_update(no_key=True).get(pk=release_id)

    @classmethod
    def listed(cls) -> models.QuerySet["Release"]:
        return cls.objects.filter(revision__gt=0).order_by("-pk")

    @property
    def folder(self) -> Path:
        return settings.DATA_FOLDER / "releases" / str(self.pk)

    @property
    def file(self) -> Path:
        return self.folder / f"release-{self.pk}-r{self.revision}.zip"

    @property
    def included(self) -> models.QuerySet["Item"]:
        return self.items.filter(state=Item.State.INCLUDED)

    @property
    def to_review(self) -> models.QuerySet["Item"]:
        return self.included.filter(models.Q(sampled=True) | Item.FLAGGED, kept=False).order_by("pk")

    @property
    def withdrawn_ids(self) -> list[str]:
        return sorted(self.items.filter(state=Item.State.WITHDRAWN).values_list("question_id", flat=True))


class Item(models.Model):
    """A copy of one round, made when the release was drafted, so that what is reviewed is what gets published."""

    class State(models.TextChoices):
        INCLUDED = "included"
        DROPPED = "dropped"  # before publication, or with the whole release
        WITHDRAWN = "withdrawn"

    class Check(models.TextChoices):
        WAITING = "waiting"
        QUEUED = "queued"
        FAILED = "failed"

    FLAGGED = ~models.Q(flags="", model_finding="")

    release = models.ForeignKey(Release, models.CASCADE, related_name="items", db_index=False)
    question_id = models.CharField(max_length=16)
    round = models.ForeignKey(Round, models.PROTECT, related_name="+")
    record = models.JSONField(default=dict, help_text="A `Record`. It is erased when the item leaves the release.")
    state = models.CharField(max_length=10, choices=State, default=State.INCLUDED)

    sampled = models.BooleanField(default=False)
    flags = models.TextField(blank=True, help_text="Why a moderator must read it, a line for each reason.")
    model_check = models.CharField(max_length=10, choices=Check, blank=True, help_text="Empty if none is owed.")
    model_finding = models.TextField(blank=True, help_text="What it flagged, or why it could not check.")
    kept = models.BooleanField(default=False, help_text="A moderator has read it, and left it in.")
    reviewed_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    class Meta:
        verbose_name = "released round"
        constraints = [models.UniqueConstraint(fields=["release", "round"], name="one_item_per_round")]
        indexes = [models.Index(fields=["release", "model_check"]), models.Index(fields=["release", "state"])]

    def __str__(self) -> str:
        return f"Question {self.question_id}"
