"""Sign-up by invitation. The link stores its code in the session, which survives a redirect to a sign-in provider."""

from django.conf import settings
from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from opensolve.accounts.models import Invitation
from opensolve.errors import Forbidden
from opensolve.text.untrusted import storable

_SESSION_KEY = "invitation"


def present(request: HttpRequest, code: str) -> bool:
    """Store the code in the session if it is valid, and return whether the visitor may now sign up."""
    if _usable(storable(code)).exists():
        request.session[_SESSION_KEY] = storable(code)
    return may_sign_up(request)


def may_sign_up(request: HttpRequest) -> bool:
    return settings.REGISTRATION == "open" or _usable(request.session.get(_SESSION_KEY, "")).exists()


def redeem(request: HttpRequest) -> None:
    """Use the invitation once, in the transaction that creates the account. Only one sign-up gets its last use."""
    if settings.REGISTRATION == "open":
        return
    if not _usable(request.session.get(_SESSION_KEY, "")).update(used=F("used") + 1):
        raise Forbidden(_("This invitation has expired or has been used up. Ask for a new one."))


def _usable(code: str) -> QuerySet[Invitation]:
    return Invitation.objects.filter(code=code, used__lt=F("uses"), expires_at__gt=timezone.now())
