from django import template

from arena.models import Answer, Ballot
from arena.pages.scales import Scale
from judging.verdicts import Choice

register = template.Library()


@register.filter
def along(value: float, scale: Scale) -> str:
    """A value's place on a horizontal axis, as an SVG length."""
    return f"{100 * scale.share(value):.2f}%"


@register.filter
def up(value: float, scale: Scale) -> str:
    """A value's place on a vertical axis, as an SVG length."""
    return f"{100 * (1 - scale.share(value)):.2f}%"


@register.filter
def result_for(ballot: Ballot, answer: Answer) -> str:
    if ballot.winner:
        return "won" if ballot.winner == answer else "lost"
    return "both bad" if ballot.choice == Choice.BOTH_BAD else "tie"


@register.filter
def share_for(ballot: Ballot, answer: Answer) -> float:
    return ballot.share_of(answer.pk)


@register.filter
def by_opponent(ballots: list[Ballot], answer: Answer) -> list[tuple[Answer, list[Ballot]]]:
    matches: dict[Answer, list[Ballot]] = {}
    for ballot in ballots:
        matches.setdefault(ballot.second if ballot.first_id == answer.pk else ballot.first, []).append(ballot)
    return list(matches.items())


@register.filter
def record_of(ballots: list[Ballot], answer: Answer) -> str:
    results = [result_for(ballot, answer) for ballot in ballots]
    words = {"won": "won", "lost": "lost", "tie": "tied", "both bad": "both bad"}
    return ", ".join(f"{results.count(result)} {word}" for result, word in words.items() if result in results)
