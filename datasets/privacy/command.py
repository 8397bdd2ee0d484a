"""`opensolve privacy`, and the waiting for checks that `opensolve export` shares with it."""

from collections import Counter

import click
from django.db.models import QuerySet
from django.utils import timezone

from arena.models import Question
from datasets.exports import selection
from datasets.exports.records import texts_of
from datasets.models import PrivacyCheck
from datasets.privacy import checks, review
from opensolve.commands import terminal
from opensolve.errors import Refusal
from opensolve.jobs.worker import wait_for_jobs
from opensolve.text.untrusted import printable

REASONS_SHOWN = 5


def run_checks(questions: QuerySet[Question]) -> None:
    """After Ctrl-C they stay queued, and no finished call is paid for again."""
    checks.request(questions)
    began = timezone.now()
    if not (total := checks.unfinished(questions, began)):
        return
    terminal.err.print(f"Rounds that need their privacy check first: {total:,}.")
    with terminal.err.status("") as status:

        def running() -> bool:
            left = checks.unfinished(questions, began)
            status.update(f"Checked {total - left:,} of {total:,}")
            return left > 0

        wait_for_jobs(running, on_interrupt=lambda: None)


def report_held(questions: QuerySet[Question]) -> int:
    """Say how many rounds wait for a moderator, why, and what to do. Return that number."""
    held = checks.checks_of(questions).filter(state=PrivacyCheck.State.HELD)
    if reasons := Counter(held.values_list("detail", flat=True)):
        terminal.err.print(f"Rounds held back until a moderator clears their privacy check: {reasons.total():,}.")
        for detail, count in reasons.most_common(REASONS_SHOWN):
            terminal.err.print(f"  {count:,}: {printable(detail)}")
        terminal.err.print(
            "See them with `opensolve privacy list`, or under Privacy checks in the admin. "
            "`opensolve privacy clear --all` clears them, and `opensolve privacy check` tries the model again."
        )
    return reasons.total()


@click.group()
def privacy() -> None:
    """Review the rounds that datasets hold back for their privacy check."""


@privacy.command("list")
def list_held() -> None:
    """List the rounds that wait for a moderator, with the values that would be masked."""
    for check in (held := review.held()):
        values = "; ".join(check.personal) or "nothing"
        why, released = (
            check.detail or "No model has read it yet.",
            " It is in a published release." * vars(check)["released"],
        )
        terminal.out.print(printable(f"{vars(check)['question_id']}  {why}{released} To mask: {values}."))
    if held:
        terminal.err.print("Read one with `opensolve privacy show ID`, and clear it with `opensolve privacy clear ID`.")
    else:
        terminal.err.print("No round waits for a moderator.")


@privacy.command()
@click.argument("id")
def show(id: str) -> None:
    """Print a round's text as it would be exported."""
    for text in filter(None, dict.fromkeys(texts_of(review.preview(_find(id))))):
        terminal.out.print(printable(text))
        terminal.out.rule()


@privacy.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "every_one", is_flag=True, help="Clear every round that waits.")
@click.option("--mask", "more", multiple=True, metavar="TEXT", help="With one ID: mask this too. It can be repeated.")
@click.option(
    "--keep", multiple=True, metavar="TEXT", help="With one ID: do not mask this value, which the model found."
)
def clear(ids: tuple[str, ...], every_one: bool, more: tuple[str, ...], keep: tuple[str, ...]) -> None:
    """Let rounds into datasets, as their moderator. What the model found in them is masked."""
    if every_one == bool(ids):
        raise Refusal("Give either questions' ids or --all. `opensolve privacy list` shows those that wait.")
    if (more or keep) and len(ids) != 1:
        raise Refusal("--mask and --keep go with exactly one id.")
    if every_one:
        terminal.err.print(review.clear_many(review.held(), None))
        return
    chosen, kept = [_find(id) for id in ids], set(map(str.casefold, keep))
    for check in chosen:
        found = [value for value in check.personal if value.casefold() not in kept]
        review.clear(check, None, [*found, *more] if more or keep else None)
    terminal.err.print(f"Rounds cleared: {len(chosen):,}.")


@privacy.command("check")
def check_all() -> None:
    """Have the model check every round that is offered to datasets and has not passed, held ones included."""
    checks.retry(checks.checks_of(selection.cleared()))
    run_checks(selection.cleared())
    if not report_held(selection.cleared()):
        terminal.err.print("Every round that is offered to datasets has been checked.")


def _find(id: str) -> PrivacyCheck:
    if check := review.reviewable().filter(round__questions__slug=printable(id).lower()).first():
        return check
    raise Refusal(f"No question with the id {id[:40]!r} has a privacy check. `opensolve privacy list` shows the ids.")
