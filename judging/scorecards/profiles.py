"""The public profile of a judge version."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from agents.models import Model, Role
from judging.exams.scores import part_label
from judging.jury import current_jury, current_screener
from judging.models import Exam, JudgeVersion, Scorecard
from judging.scorecards import words
from opensolve.ranking.jury import Flag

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
        return [str(words.HABITS[Flag(flag)]) for flag in self.card.flags]

    @property
    def seat_label(self) -> str:
        return str(words.SEATS[self.seat])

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
            for name, (title, meaning) in words.FIGURES.items()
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
