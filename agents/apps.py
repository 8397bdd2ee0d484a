from django.apps import AppConfig

from opensolve.accounts.signals import collecting_data, deleting_account


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents import personal_data  # needs the models, which are not loaded when this file is

        collecting_data.connect(personal_data.collect)
        deleting_account.connect(personal_data.erase)
