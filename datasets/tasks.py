"""The jobs of privacy checks and releases. Workers import this module when they start."""

from datasets.privacy import checks
from datasets.releases import build, drafts, jobs, moderation, withdrawals
from opensolve.jobs.tasks import TASKS, Task

TASKS[checks.TASK] = Task(checks.run, checks.give_up)
TASKS[checks.RELEASED_TASK] = Task(checks.check_released)
TASKS[jobs.DRAFT] = Task(drafts.draft, jobs.give_up)
TASKS[jobs.CHECK] = Task(moderation.check, moderation.give_up)
TASKS[jobs.BUILD] = Task(build.build, jobs.give_up)
TASKS[jobs.RENAME] = Task(withdrawals.issue_with_new_names)
