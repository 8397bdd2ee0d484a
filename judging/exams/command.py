import json
from pathlib import Path

import click
from rich import box
from rich.progress import Progress
from rich.table import Table

from agents.calls.advice import advice
from agents.local.install import install
from agents.models import Model
from judging.exams import pairs, run, scores
from judging.jury import current_jury
from judging.models import Exam, ExamBallot, JudgeVersion
from opensolve.commands import terminal
from opensolve.errors import Refusal
from opensolve.jobs.models import worker_is_alive
from opensolve.jobs.worker import wait_for_jobs
from opensolve.text.untrusted import printable
from opensolve.web.filters import dollars


@click.command("exam")
@click.argument("judge", required=False)
@click.option(
    "--add", "file", type=click.Path(path_type=Path, readable=False), help="Add this file's pairs to all exams."
)
@click.option("--yes", is_flag=True, help="Start without asking.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def command(judge: str | None, file: Path | None, yes: bool, as_json: bool) -> None:
    """Examine the model named JUDGE, after showing the cost. A judge that fails is unseated."""
    if not (judge or file):
        raise Refusal("Name the judge to examine, or add pairs with --add FILE.")
    version = _find(judge) if judge else None
    if file:
        new, passed_over = pairs.add_pairs(file)
        terminal.err.print(f"Pairs added: {new:,}. Already here, or with no winner: {passed_over:,}.")
    if version is None:
        return
    exam = version.exams.filter(state=Exam.State.RUNNING).first() or _begin(version, yes)
    _see_through(exam)
    if exam.state == Exam.State.INCOMPLETE:
        failure = exam.ballots.exclude(cause="").order_by("pk").last()
        reason = advice(failure.cause, version.model) if failure else "It was cancelled."
        raise Refusal(f"The exam could not be finished, so it does not count. {reason}")
    seated = version in current_jury()
    if as_json:
        result = {"judge": version.model.name, "result": exam.state, "score": exam.score, "seated": seated}
        click.echo(json.dumps(result | {"pass_mark": scores.PASS_MARK, "parts": exam.parts}, indent=2))
    else:
        _print(exam, seated)


def _find(name: str) -> JudgeVersion:
    models = Model.objects.filter(enabled=True)
    if model := models.filter(name__iexact=name.strip()).first():
        return JudgeVersion.current(model)
    raise Refusal(f"No model is called {name!r}. The roster has: {', '.join(map(str, models)) or 'nothing yet'}.")


def _begin(judge: JudgeVersion, yes: bool) -> Exam:
    quote = run.quote(judge)
    price = f"about {dollars(quote.cost)}, more if it reasons at length" if quote.cost else dollars(quote.cost)
    terminal.err.print(f"The exam of {judge} has {quote.pairs} pairs and takes {quote.calls} calls: {price}.")
    if not yes:
        try:
            click.confirm("Start?", err=True, abort=True)
        except click.Abort:
            raise Refusal("The exam was not started. In a script, pass --yes.") from None
    if judge.model.runtime == "local" and not worker_is_alive():
        install([judge.model.model], terminal.err)
    return run.begin(judge)


def _see_through(exam: Exam) -> None:
    with Progress(console=terminal.err, transient=True, disable=not terminal.err.is_terminal) as progress:
        bar = progress.add_task("Examining", total=exam.ballots.count())

        def running() -> bool:
            exam.refresh_from_db()
            progress.update(bar, completed=exam.ballots.filter(state=ExamBallot.State.ENDED).count())
            return exam.state == Exam.State.RUNNING

        wait_for_jobs(running, on_interrupt=lambda: run.cancel(exam.pk))


def _print(exam: Exam, seated: bool) -> None:
    table = Table("", "Pairs", "Right", "95% interval", "Picking the longer", box=box.SIMPLE_HEAD)
    for part in exam.parts:
        figures = f"{part['value']:.0%}", f"{part['low']:.0%} to {part['high']:.0%}", f"{part['baseline']:.0%}"
        table.add_row(printable(part["name"]), str(part["count"]), *figures)
    terminal.out.print(table)
    terminal.out.print(f"{exam.judge} {exam.state}. The pass mark is {scores.PASS_MARK:.0%}.", style="bold")
    if exam.state == Exam.State.FAILED:
        last = "It stays as the last judge, with a warning on every ranking."
        terminal.out.print(last if seated else "It has no seat until it passes, or becomes a new version.")
