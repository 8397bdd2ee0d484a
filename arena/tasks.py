"""The arena's jobs. Workers import this module when they start."""

from arena.rounds import answering, balloting, flow
from opensolve.jobs.running import TASKS, Task

TASKS["arena.answer"] = Task(answering.write_answer, answering.give_up)
TASKS["arena.ballot"] = Task(balloting.cast_ballot, balloting.give_up)
TASKS["arena.deadline"] = Task(flow.enforce_deadline)
