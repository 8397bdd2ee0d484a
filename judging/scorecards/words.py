"""What a scorecard's figures and flags are called, wherever they are shown."""

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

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
