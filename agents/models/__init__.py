from agents.models.agent import Agent, AgentVersion
from agents.models.call import Budget, Call
from agents.models.model import Model, Role
from agents.models.spend import Hold, Scope, Tally, Unit
from agents.models.version import Version

__all__ = ["Agent", "AgentVersion", "Budget", "Call", "Hold", "Model", "Role", "Scope", "Tally", "Unit", "Version"]
