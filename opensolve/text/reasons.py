"""The reason that a person gives for a decision or a report."""

from django.utils.translation import gettext

from opensolve.errors import Refusal, Unprocessable
from opensolve.text.screening.secrets import find_secret
from opensolve.text.untrusted import storable

MAX_REASON = 2000


def check_reason(reason: str) -> str:
    reason = storable(reason).replace("\r\n", "\n").strip()
    if not reason or len(reason) > MAX_REASON:
        raise Refusal(gettext("Give a reason, in at most %(limit)s characters.") % {"limit": f"{MAX_REASON:,}"})
    if secret := find_secret(reason):
        raise Unprocessable(gettext("The reason seems to hold %(secret)s. Remove that.") % {"secret": gettext(secret)})
    return reason


def optional_reason(reason: str) -> str:
    return check_reason(reason) if reason.strip() else ""
