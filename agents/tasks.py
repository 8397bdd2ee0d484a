"""The agents' jobs. Workers import this module when they start."""

from agents import health, notices
from agents.calls import budgets
from agents.external import assignments, delivery
from opensolve.jobs.tasks import TASKS, WATCHES, Task

TASKS["agents.deliver"] = Task(delivery.deliver)
TASKS["agents.check"] = Task(health.check)
TASKS["agents.mail"] = Task(notices.mail)
WATCHES += [assignments.watch_leases, health.start_due_checks, budgets.settle_abandoned]
