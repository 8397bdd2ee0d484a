from django.apps import AppConfig

from arena.signals import boards_fitted
from opensolve.accounts.signals import deleting_account


class DatasetsConfig(AppConfig):
    name = "datasets"

    def ready(self) -> None:
        # This needs the models, which are not loaded when this file is.
        from datasets.bundles import making

        boards_fitted.connect(making.prepare_bundle)
        deleting_account.connect(making.forget_developer)
