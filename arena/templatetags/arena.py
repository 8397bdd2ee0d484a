from django import template
from django.utils.translation import pgettext, pgettext_lazy

from arena.models import Answer, Ballot, Question
from arena.models.question import Viewer
from arena.oversight.findings import ExpertReview
from arena.pages.charts import Scale
from judging.meta_review import Finding
from judging.models import Decision
from judging.verdicts import Choice

register = template.Library()

RESULTS = {
    "won": pgettext_lazy("ballot", "Won"),
    "lost": pgettext_lazy("ballot", "Lost"),
    "tie": pgettext_lazy("ballot", "Tie"),
    "both bad": pgettext_lazy("ballot", "Both bad"),
}
FINDINGS = {
    Finding.SOUND: pgettext_lazy("a ballot’s reason", "sound"),
    Finding.CONTRADICTS_CHOICE: pgettext_lazy("a ballot’s reason", "contradicts choice"),
    Finding.LENGTH_ONLY: pgettext_lazy("a ballot’s reason", "length only"),
}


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
    phrases = {
        "won": pgettext("ballots", "%(count)d won"),
        "lost": pgettext("ballots", "%(count)d lost"),
        "tie": pgettext("ballots", "%(count)d tied"),
        "both bad": pgettext("ballots", "%(count)d both bad"),
    }
    counts = [phrase % {"count": results.count(result)} for result, phrase in phrases.items() if result in results]
    return pgettext("list separator", ", ").join(counts)


@register.filter
def result_label(result: str) -> str:
    return str(RESULTS[result.replace("_", " ")])


@register.filter
def finding_label(finding: str) -> str:
    return str(FINDINGS[Finding(finding)])


@register.filter
def shown_first(review: ExpertReview, decision: Decision) -> str:
    """The agent whose answer this person saw as A."""
    return (review.b if decision.swapped else review.a).version.agent.name


@register.simple_tag
def unseen_rounds(viewer: Viewer | str) -> int:
    """An error page has no user."""
    if isinstance(viewer, str) or not viewer.is_authenticated:
        return 0
    return Question.objects.filter(asker=viewer, unseen=True).count()


@register.filter
def at(ranks: dict[int, int], version_id: int) -> int | None:
    return ranks.get(version_id)
