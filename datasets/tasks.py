"""The jobs of privacy checks and releases. Workers import this module when they start."""

from datasets.privacy import checks
from datasets.releases import building, checking, drafting, jobs, withdrawing
from opensolve.jobs.running import TASKS, Task

TASKS[checks.TASK] = Task(checks.run, checks.give_up)
TASKS[checks.RELEASED_TASK] = Task(checks.check_released)
TASKS[jobs.DRAFT] = Task(drafting.draft, jobs.give_up)
TASKS[jobs.CHECK] = Task(checking.check, checking.give_up)
TASKS[jobs.BUILD] = Task(building.build, jobs.give_up)
TASKS[jobs.RENAME] = Task(withdrawing.issue_with_new_names)
