from django.apps import AppConfig

from agents.signals import assignment_ended
from opensolve.accounts.signals import collecting_data, deleting_account


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents import health, personal_data  # these need the models, which are not loaded when this file is

        assignment_ended.connect(lambda agent, cause, **signal: health.record(agent, cause), weak=False)
        collecting_data.connect(personal_data.collect)
        deleting_account.connect(personal_data.erase)
