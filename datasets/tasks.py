"""The releases' jobs. Workers import this module when they start."""

from datasets.releases import building, checking, drafting, jobs, withdrawing
from opensolve.jobs.running import TASKS, Task

TASKS[jobs.DRAFT] = Task(drafting.draft, jobs.give_up)
TASKS[jobs.CHECK] = Task(checking.check, checking.give_up)
TASKS[jobs.BUILD] = Task(building.build, jobs.give_up)
TASKS[jobs.RENAME] = Task(withdrawing.issue_with_new_names)
