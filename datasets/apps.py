from django.apps import AppConfig

from arena.signals import access_narrowed, boards_fitted, round_done
from opensolve.accounts.signals import deleting_account


class DatasetsConfig(AppConfig):
    name = "datasets"

    def ready(self) -> None:
        # These need the models, which are not loaded when this file is.
        from datasets.bundles import build
        from datasets.privacy import checks
        from datasets.releases import withdrawals

        access_narrowed.connect(withdrawals.round_changed)
        access_narrowed.connect(checks.round_changed)
        round_done.connect(checks.round_done)
        boards_fitted.connect(build.prepare_bundle)
        deleting_account.connect(build.forget_developer)
        deleting_account.connect(withdrawals.forget_developer)
