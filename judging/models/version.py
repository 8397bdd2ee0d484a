import json

from django.db import models
from django.urls import reverse

from agents.models import Model, Version
from judging import prompts


class JudgeVersion(Version):
    """A judge's model, settings and prompt, frozen. Every ballot names one."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "fingerprint"], name="distinct_judge_versions")]

    def __str__(self) -> str:
        return self.model.name if self.number == 1 else f"{self.model.name} v{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("judge", args=[self.pk])

    @classmethod
    def current(cls, model: Model) -> "JudgeVersion":
        return cls.stored([cls.draft_for(model)])[0]

    @classmethod
    def draft_for(cls, model: Model) -> "JudgeVersion":
        if model.judges_by_probability:
            return cls.draft(model, "logprob", prompts.SHORT_MATCH + prompts.SHORT_REPLY)
        return cls.draft(model, "json", prompts.INSTRUCTION + prompts.MATCH + json.dumps(prompts.SCHEMA))

    @property
    def by_probability(self) -> bool:
        return self.prompt_version.startswith("logprob")
