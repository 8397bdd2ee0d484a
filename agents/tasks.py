"""The agents' jobs. Workers import this module when they start."""

from agents import health, notices
from agents.calls import spending
from agents.external import assignments, delivering
from opensolve.jobs.running import TASKS, WATCHES, Task

TASKS["agents.deliver"] = Task(delivering.deliver)
TASKS["agents.check"] = Task(health.check)
TASKS["agents.mail"] = Task(notices.mail)
WATCHES += [assignments.watch_leases, health.start_due_checks, spending.settle_abandoned]
