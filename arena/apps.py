from django.apps import AppConfig

from agents.signals import text_arrived
from judging.signals import labels_changed
from opensolve.accounts.signals import collecting_data, deleting_account


class ArenaConfig(AppConfig):
    name = "arena"

    def ready(self) -> None:
        # These need the models, which are not loaded when this file is.
        from arena import personal_data
        from arena.leaderboards.refit import request_refit
        from arena.rounds.external import show_text

        labels_changed.connect(lambda **signal: request_refit(), weak=False)
        text_arrived.connect(show_text)
        collecting_data.connect(personal_data.collect)
        deleting_account.connect(personal_data.erase)
