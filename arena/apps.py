from typing import Any

from django.apps import AppConfig

from judging.signals import labels_changed


class ArenaConfig(AppConfig):
    name = "arena"

    def ready(self) -> None:
        labels_changed.connect(_refit)


def _refit(**signal: Any) -> None:
    from arena.leaderboards.refit import request_refit  # needs the models, which are not loaded when this file is

    request_refit()
