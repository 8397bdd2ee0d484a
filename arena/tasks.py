"""The arena's jobs. Workers import this module when they start."""

from arena import retention
from arena.leaderboards import refit
from arena.oversight import meta_reviews
from arena.questions import changes, notices
from arena.rounds import answers, ballots, digests, external, moderation, results, state
from opensolve.jobs.tasks import TASKS, WATCHES, Task

TASKS["arena.answer"] = Task(answers.write_answer, answers.give_up)
TASKS["arena.assign"] = Task(external.assign, answers.give_up)
TASKS[external.COLLECT] = Task(external.collect, answers.give_up)
TASKS["arena.ballot"] = Task(ballots.cast_ballot, ballots.give_up)
TASKS["arena.deadline"] = Task(state.enforce_deadline)
TASKS["arena.rerank"] = Task(results.rerank)
TASKS[refit.TASK] = Task(refit.run_refit)
TASKS["arena.meta_review"] = Task(meta_reviews.review, meta_reviews.give_up)
TASKS["arena.digest"] = Task(digests.write, digests.give_up)
TASKS["arena.check_question"] = Task(moderation.check_question, moderation.give_up_on_question)
TASKS["arena.check_answer"] = Task(moderation.check_answer, moderation.give_up_on_answer)
TASKS["arena.mail"] = Task(notices.mail)
TASKS["arena.erase"] = Task(changes.erase)
TASKS[retention.TASK] = Task(retention.expire_calls)
WATCHES.append(retention.watch)
