from django.apps import AppConfig

from agents.signals import result_known
from opensolve.accounts.signals import collecting_data, deleting_account


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents import health, personal_data  # these need the models, which are not loaded when this file is

        result_known.connect(health.record_assignment)
        collecting_data.connect(personal_data.collect)
        deleting_account.connect(personal_data.erase)
