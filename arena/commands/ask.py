"""`opensolve ask`: one round, in the terminal."""

import json
import sys
from contextlib import nullcontext, suppress

import click
from rich import box
from rich.console import Group
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from agents.roster.startup import DEMONSTRATION, ensure_roster, install_local_models
from arena.api.serializers import RevealSerializer
from arena.models import Answer, Outcome, Question, Round
from arena.rounds import asking, blind, digesting, flow, revealing
from opensolve import terminal
from opensolve.errors import Conflict, Refusal
from opensolve.jobs.attending import attend
from opensolve.jobs.models import worker_is_alive
from opensolve.text import printable
from opensolve.web.filters import dollars, percent


@click.command()
@click.argument("text")
@click.option("--json", "as_json", is_flag=True, help="Print the reveal object as JSON.")
@click.option("--unlisted", is_flag=True, help="Keep the question off the home page.")
@click.option("--arena", default="", metavar="SLUG", help="Ask in this arena, such as programming.")
def ask(text: str, as_json: bool, unlisted: bool, arena: str) -> None:
    """Run one round on TEXT, and print the answers and their ranking. With - for TEXT, read standard input."""
    if text == "-":
        text = sys.stdin.buffer.read(2**20).decode("utf-8-sig", errors="replace")
    asking.check_question(text)
    asking.open_arena(arena)
    ensure_roster(terminal.err)
    visibility = Question.Visibility.UNLISTED if unlisted else Question.Visibility.PUBLIC
    if not worker_is_alive():
        install_local_models(terminal.err)
    round = asking.ask(text, None, visibility=visibility, fresh=True, arena=arena).round
    _see_through(round)
    result = revealing.revealed(round, own=True)
    if as_json:
        click.echo(json.dumps(RevealSerializer(result).data, indent=2))
    else:
        _print(result)
    if round.state != Round.State.DONE:
        raise Refusal(result.summary)


def _see_through(round: Round) -> None:
    spinner, reported = Spinner("dots"), ""

    def running() -> bool:
        nonlocal reported
        round.refresh_from_db()
        status = _status(blind.progress(round))
        if terminal.err.is_terminal:
            spinner.update(text=status)
            live.update(Group(spinner, *map(_last_words, blind.cards(round.pk, own=True))))
        elif status != reported:
            terminal.err.print(reported := status)
        return round.live or digesting.pending(round.pk).exists()

    def cancel() -> None:
        with suppress(Conflict):
            flow.cancel(round.pk)

    live = Live(console=terminal.err, transient=True)
    with live if terminal.err.is_terminal else nullcontext():
        attend(running, on_interrupt=cancel)


def _status(progress: blind.Progress) -> str:
    ballots = f", {progress.ballots_in} of {progress.ballots} ballots" if progress.ballots else ""
    return f"{progress.state.capitalize()}: {progress.answers_in} of {progress.answers} answers{ballots}"


def _last_words(card: blind.Card) -> Text:
    mark = {"answered": "✓", "failed": "✗"}.get(card.state, "…")
    words = " ".join(printable(card.text[-300:]).split())[-max(terminal.err.width - 16, 10) :]
    return Text.assemble((f"  {mark} {card.label:<9} ", "bold"), (words, "dim"), no_wrap=True)


def _print(result: revealing.Revealed) -> None:
    out = terminal.out
    table = Table("Rank", "Agent", "Score", "95% interval", "Chance best", "Time", "Cost", box=box.SIMPLE_HEAD)
    for entry in result.entries:
        answer, place = entry.answer, entry.place
        name = answer.version.agent.name
        marks = " (cut off at its token limit)" * answer.truncated + " (screened out)" * answer.screened_out
        out.rule(Text(name + marks), align="left")
        out.print(printable(answer.text), end="\n\n")
        if place:
            figures = f"{place.score:.0f}", f"{place.low:.0f} to {place.high:.0f}", percent(place.p_best)
            table.add_row(str(place.rank), name, *figures, _seconds(answer), dollars(answer.cost))
    if result.digest:
        cited = (f"{entry.answer.label} is {entry.answer.version.agent.name}" for entry in result.entries)
        out.rule(Text(f"Digest ({', '.join(cited)})"), align="left")
        out.print(printable(result.digest.text or result.digest.message), end="\n\n")
    if table.rows:
        out.print(table)
    heading = Outcome(result.outcome).label.capitalize()
    if result.outcome == Outcome.WINNER:
        heading += f": {result.entries[0].answer.version.agent.name}"
    out.print(f"{heading}. {result.summary}", style="bold")
    out.print(f"{len(result.ballots)} ballots, {result.calls} calls, {dollars(result.cost)}.")
    if result.round.limit_reached:
        out.print(result.round.get_limit_reached_display())
    for failure in result.failures:
        out.print(f"{failure.model} failed to {failure.stage}. {failure.message}")
    for warning in result.warnings:
        out.print(warning)
    if result.round.demonstration:
        out.print(DEMONSTRATION)


def _seconds(answer: Answer) -> str:
    return "" if answer.seconds is None else f"{answer.seconds:.1f} s"
