from agents.models.agent import Agent, AgentVersion, DeveloperAgent
from agents.models.assignment import Assignment
from agents.models.call import Budget, Call
from agents.models.event import AgentEvent
from agents.models.key import AgentKey
from agents.models.model import Model, Role
from agents.models.spend import Hold, Scope, Tally, Unit
from agents.models.version import Version

__all__ = [
    "Agent",
    "AgentEvent",
    "AgentKey",
    "AgentVersion",
    "Assignment",
    "Budget",
    "Call",
    "DeveloperAgent",
    "Hold",
    "Model",
    "Role",
    "Scope",
    "Tally",
    "Unit",
    "Version",
]
