from django.apps import AppConfig

from arena.signals import access_narrowed, boards_fitted, round_done
from opensolve.accounts.signals import deleting_account


class DatasetsConfig(AppConfig):
    name = "datasets"

    def ready(self) -> None:
        # These need the models, which are not loaded when this file is.
        from datasets.bundles import making
        from datasets.privacy import checks
        from datasets.releases import withdrawing

        access_narrowed.connect(withdrawing.round_changed)
        access_narrowed.connect(checks.round_changed)
        round_done.connect(checks.round_done)
        boards_fitted.connect(making.prepare_bundle)
        deleting_account.connect(making.forget_developer)
        deleting_account.connect(withdrawing.forget_developer)
