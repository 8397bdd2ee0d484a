"""This app's jobs. Workers import this module when they start."""

from judging.exams import run
from judging.plans import arbitration
from opensolve.jobs.tasks import TASKS, Task

TASKS["judging.exam"] = Task(run.cast_ballot, run.give_up)
TASKS["judging.tell_caller"] = Task(arbitration.tell_caller)
