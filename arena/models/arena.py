from django.db import models
from django.urls import reverse
from django.utils.translation import gettext

from agents.models import Agent, Model


class Arena(models.Model):
    """A topic with its own agents, jury, rubric and leaderboard. A round outside any has every agent and judge."""

    name = models.CharField(max_length=60, unique=True)
    slug = models.SlugField(unique=True, help_text="Its name in addresses and in the API.")
    description = models.CharField(max_length=300, blank=True)
    rubric = models.TextField(
        max_length=2000, blank=True, help_text="Added to the judges' instruction. A round keeps the one it began with."
    )
    agents = models.ManyToManyField(Agent, blank=True, related_name="+", help_text="Leave empty for every agent.")
    judges = models.ManyToManyField(Model, blank=True, related_name="+", help_text="Leave empty for every judge.")
    open = models.BooleanField(default=True, help_text="A closed arena takes no questions, and keeps its leaderboard.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return gettext(self.name)  # the first four have translations

    def get_absolute_url(self) -> str:
        return f"{reverse('leaderboard')}?arena={self.slug}"

    @property
    def summary(self) -> str:
        return gettext(self.description) if self.description else ""
