"""The arena's jobs. Workers import this module when they start."""

from arena.leaderboards import refit
from arena.rounds import answering, balloting, flow, voiding
from opensolve.jobs.running import TASKS, Task

TASKS["arena.answer"] = Task(answering.write_answer, answering.give_up)
TASKS["arena.ballot"] = Task(balloting.cast_ballot, balloting.give_up)
TASKS["arena.deadline"] = Task(flow.enforce_deadline)
TASKS["arena.rerank"] = Task(voiding.rerank)
TASKS[refit.TASK] = Task(refit.run_refit)
