"""The Celery tasks of exams and plan evaluation."""

from judging.exams import run
from judging.plans import arbitration
from opensolve.jobs.tasks import Work, task


@task("judging.exam", give_up=run.give_up)
def cast_exam_ballot(work: Work) -> None:
    run.cast_ballot(work.target, work.stop)


@task("judging.tell_caller")
def send_expert_decision(work: Work) -> None:
    arbitration.tell_caller(work.target)
