"""The arena's jobs. Workers import this module when they start."""

from arena import retention
from arena.developers import assigning
from arena.leaderboards import refit
from arena.moderation import checking
from arena.oversight import meta_reviews
from arena.questions import notices, owning
from arena.rounds import answering, balloting, digesting, flow, voiding
from opensolve.jobs.running import TASKS, WATCHES, Task

TASKS["arena.answer"] = Task(answering.write_answer, answering.give_up)
TASKS["arena.assign"] = Task(assigning.assign, answering.give_up)
TASKS[assigning.COLLECT] = Task(assigning.collect, answering.give_up)
TASKS["arena.ballot"] = Task(balloting.cast_ballot, balloting.give_up)
TASKS["arena.deadline"] = Task(flow.enforce_deadline)
TASKS["arena.rerank"] = Task(voiding.rerank)
TASKS[refit.TASK] = Task(refit.run_refit)
TASKS["arena.meta_review"] = Task(meta_reviews.review, meta_reviews.give_up)
TASKS["arena.digest"] = Task(digesting.write, digesting.give_up)
TASKS["arena.check_question"] = Task(checking.check_question, checking.give_up_on_question)
TASKS["arena.check_answer"] = Task(checking.check_answer, checking.give_up_on_answer)
TASKS["arena.mail"] = Task(notices.mail)
TASKS["arena.erase"] = Task(owning.erase)
TASKS[retention.TASK] = Task(retention.expire_calls)
WATCHES.append(retention.watch)
