"""The Celery tasks of privacy checks and releases."""

from datasets.privacy import checks
from datasets.releases import build, drafts, jobs, moderation, withdrawals
from opensolve.jobs.tasks import Work, task


@task("datasets.check_privacy", give_up=checks.give_up)
def check_privacy(work: Work) -> None:
    checks.run(work.target, work.stop)


@task("datasets.check_released")
def check_released_rounds(work: Work) -> None:
    checks.check_released()


@task("datasets.draft", give_up=jobs.give_up)
def draft_release(work: Work) -> None:
    drafts.draft(work.target, work.stop)


@task("datasets.check", give_up=moderation.give_up)
def moderate_release_item(work: Work) -> None:
    moderation.check(work.target, work.stop)


@task("datasets.build", give_up=jobs.give_up)
def build_release(work: Work) -> None:
    build.build(work.target, work.stop)


@task("datasets.rename")
def reissue_releases(work: Work) -> None:
    withdrawals.issue_with_new_names()
