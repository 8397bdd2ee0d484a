import secrets

from django.contrib.auth.models import AnonymousUser
from django.db import models
from django.urls import reverse

from arena.models.round import Round
from opensolve.accounts.models import User

Viewer = User | AnonymousUser


def new_slug() -> str:
    """Unguessable, since the address is all that guards an unlisted question."""
    return "".join(secrets.choice("abcdefghijkmnpqrstuvwxyz23456789") for _ in range(16))


class Question(models.Model):
    class Visibility(models.TextChoices):
        PUBLIC = "public"
        UNLISTED = "unlisted"
        PRIVATE = "private"

    slug = models.CharField(max_length=16, unique=True, default=new_slug, editable=False)
    asker = models.ForeignKey(User, models.SET_NULL, null=True, related_name="questions")
    text = models.TextField()
    fingerprint = models.CharField(max_length=64, db_index=True, editable=False)
    visibility = models.CharField(max_length=10, choices=Visibility, default=Visibility.PUBLIC)
    dataset_consent = models.BooleanField(default=False)
    round = models.ForeignKey(Round, models.PROTECT, related_name="questions")
    reused = models.BooleanField(default=False, help_text="It shares the round of an earlier, identical question.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.text[:80]

    def get_absolute_url(self) -> str:
        return reverse("question", args=[self.slug])

    @classmethod
    def visible_to(cls, viewer: Viewer) -> models.QuerySet["Question"]:
        """What the viewer may open, given its address."""
        allowed = ~models.Q(visibility=cls.Visibility.PRIVATE)
        if viewer.is_authenticated:
            allowed |= models.Q(asker=viewer)
        return cls.objects.filter(allowed).select_related("round")

    def asked_by(self, viewer: Viewer) -> bool:
        return viewer.is_authenticated and self.asker_id == viewer.pk

    def run_for(self, viewer: Viewer) -> bool:
        return self.asked_by(viewer) and not self.reused


class Reveal(models.Model):
    """A person has seen who wrote a round's answers."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    round = models.ForeignKey(Round, models.CASCADE, related_name="reveals")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "round"], name="one_reveal_each")]

    def __str__(self) -> str:
        return f"{self.user} revealed {self.round}"
