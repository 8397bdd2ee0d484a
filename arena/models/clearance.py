from django.db import models
from django.utils.translation import gettext_lazy as _


class Clearance(models.TextChoices):
    """Whether people other than the asker may read a question or an answer."""

    CLEAR = "clear", _("Clear")
    CHECKING = "checking", _("Being checked")
    HELD = "held", _("Waiting for review")
    HIDDEN = "hidden", _("Hidden by a moderator")


WITHHELD = frozenset({Clearance.HELD, Clearance.HIDDEN})
