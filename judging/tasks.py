"""This app's jobs. Workers import this module when they start."""

from judging.exams import sitting
from judging.plans import arbitration
from opensolve.jobs.running import TASKS, Task

TASKS["judging.exam"] = Task(sitting.cast_ballot, sitting.give_up)
TASKS["judging.tell_caller"] = Task(arbitration.tell_caller)
