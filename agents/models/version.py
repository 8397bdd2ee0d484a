import copy
import hashlib
import json
from functools import cached_property
from pathlib import PurePath
from typing import Any, Self

from django.db import models

from agents.models.model import Model
from opensolve.providers.types import Json


class Version(models.Model):
    """What shapes a model's replies, frozen. Where it is served and what it costs may change within a version."""

    model = models.ForeignKey(Model, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    settings = models.JSONField()
    prompt_version = models.CharField(max_length=50)
    fingerprint = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    @classmethod
    def matching(cls, model: Model, prompt_name: str, prompt_text: str, also: Json | None = None, **owner: Any) -> Self:
        """The version for the model and prompt as they are now, made if it is new. `also` is frozen with them."""
        frozen = {name: getattr(model, name) for name in ("runtime", "model", "lab", "temperature", "options")}
        frozen |= {"max_tokens": model.token_limit, **(also or {})}
        # The name carries a hash of the text, so a prompt cannot be edited without getting a new version.
        prompt_version = f"{prompt_name}-{_digest(prompt_text)[:8]}"
        whose, versions = {"model": model, **owner}, cls._default_manager
        version, _ = versions.get_or_create(
            **whose,
            fingerprint=_digest(json.dumps([frozen, prompt_version], sort_keys=True)),
            defaults={
                "number": lambda: versions.filter(**whose).count() + 1,
                "settings": frozen,
                "prompt_version": prompt_version,
            },
        )
        for name, known in whose.items():  # which would otherwise be read again
            setattr(version, name, known)
        return version

    @cached_property
    def frozen_model(self) -> Model:
        """The model to call, so that an edit during a round does not change who is answering. Never change it."""
        model = copy.copy(self.model)
        for name, value in self.settings.items():
            setattr(model, name, value)
        return model

    @property
    def lab(self) -> str:
        return str(self.settings["lab"])

    @property
    def model_name(self) -> str:
        """The model's id for the public, without the folders of a local file."""
        name = str(self.settings["model"])
        return PurePath(name).name if PurePath(name).is_absolute() else name


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
