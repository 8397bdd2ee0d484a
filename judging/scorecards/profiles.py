"""The public profile of a judge version, and the names of its figures and flags."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from agents.models import Model, Role
from judging.exams.scores import part_label
from judging.jury import current_jury, current_screener
from judging.models import Exam, JudgeVersion, Scorecard
from opensolve.ranking.jury import Flag

FIGURES = {
    "experts_audit": (_("Agrees with experts"), _("On pairs drawn at random")),
    "experts_disputed": (_("Agrees on disputed pairs"), _("Split, flagged or reported pairs, which are harder")),
    "consistency": (_("Consistency"), _("Names the same winner in both orders")),
    "first_position": (
        _("Picks the first"),
        # xgettext:no-python-format
        _("50% is even-handed"),
    ),
    "longer": (_("Picks the longer"), _("Where it prefers one of two answers of unequal length")),
    "lists": (_("Picks more lists"), _("Where one answer has more list items")),
    "code": (_("Picks more code"), _("Where one answer has more code blocks")),
    "own_lab": (_("Picks its own lab"), _("Where one answer is from its lab")),
    "own_lab_by_others": (_("Other labs’ judges pick its lab"), _("The gap to the row above is its favouritism")),
    "failures": (_("Failure rate"), _("Ballots that gave no verdict")),
}

# For moderators' alerts, which are stored, and so are always in English.
FLAGS: dict[str, str] = {
    Flag.PICKS_FIRST: "always picks the first answer",
    Flag.PICKS_SECOND: "always picks the second answer",
    Flag.PICKS_NEITHER: "never picks an answer",
    Flag.PICKS_LONGER: "always picks the longer answer",
}

HABITS = {
    Flag.PICKS_FIRST: _("Always picks the first answer"),
    Flag.PICKS_SECOND: _("Always picks the second answer"),
    Flag.PICKS_NEITHER: _("Never picks an answer"),
    Flag.PICKS_LONGER: _("Always picks the longer answer"),
}

WARNINGS = {
    Flag.PICKS_FIRST: _("The judge %(judge)s was flagged, and hardly counts: it always picks the first answer."),
    Flag.PICKS_SECOND: _("The judge %(judge)s was flagged, and hardly counts: it always picks the second answer."),
    Flag.PICKS_NEITHER: _("The judge %(judge)s was flagged, and hardly counts: it never picks an answer."),
    Flag.PICKS_LONGER: _("The judge %(judge)s was flagged, and hardly counts: it always picks the longer answer."),
}

SEATS = {
    "jury": pgettext_lazy("a judge’s seat", "Jury"),
    "screening": pgettext_lazy("a judge’s seat", "Screening"),
    "unseated": pgettext_lazy("a judge’s seat", "Unseated"),
    "former": pgettext_lazy("a judge’s seat", "Former"),
    "imported": pgettext_lazy("a judge’s seat", "Imported"),
}

Seat = Literal["jury", "screening", "unseated", "former", "imported"]
_ORDER: list[Seat] = ["jury", "screening", "unseated", "former", "imported"]


@dataclass(frozen=True)
class Profile:
    judge: JudgeVersion
    seat: Seat
    card: Scorecard
    exam: Exam | None

    @property
    def exam_result(self) -> str:
        return self.exam.state if self.exam else "not_examined"

    @property
    def habits(self) -> list[str]:
        return [str(HABITS[Flag(flag)]) for flag in self.card.flags]

    @property
    def seat_label(self) -> str:
        return str(SEATS[self.seat])

    @property
    def exam_parts(self) -> list[dict[str, object]]:
        return [part | {"name": part_label(part["name"])} for part in self.exam.parts] if self.exam else []

    @property
    def rows(self) -> list[dict[str, object]]:
        return [
            {
                "title": title,
                "meaning": meaning,
                "own": self.card.figures.get(name),
                "baseline": self.card.baseline.get(name),
            }
            for name, (title, meaning) in FIGURES.items()
        ]


def everyone() -> list[Profile]:
    """Every judge's profile, ordered by seat with the jury first, and then by descending weight."""
    _candidates()  # creates the version of any judge that has not been called yet
    versions = of(JudgeVersion.objects.select_related("model").order_by("pk"))
    # Leave out versions that never judged, such as one created only to quote the cost of an exam.
    profiles = [each for each in versions if each.seat != "former" or each.exam or each.card.duels]
    return sorted(profiles, key=lambda profile: (_ORDER.index(profile.seat), -profile.card.weight))


def of(judges: Iterable[JudgeVersion]) -> list[Profile]:
    jury, screener, candidates = current_jury(), current_screener(), _candidates()
    cards, exams = Scorecard.objects.in_bulk(field_name="judge_id"), Exam.results()

    def seat(judge: JudgeVersion) -> Seat:
        if judge in candidates:
            return "jury" if judge in jury else "screening" if judge == screener else "unseated"
        return "imported" if judge.model.origin == Model.Origin.IMPORTED else "former"

    return [Profile(judge, seat(judge), cards.get(judge.pk) or Scorecard(), exams.get(judge.pk)) for judge in judges]


def _candidates() -> list[JudgeVersion]:
    return [JudgeVersion.current(model) for role in (Role.JUDGE, Role.SCREEN) for model in Model.with_role(role)]
