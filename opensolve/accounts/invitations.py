"""Registration by invitation. The link leaves its code in the session, which lasts through a visit to a provider."""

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
    """Whether this visitor may now sign up."""
    if _usable(storable(code)).exists():
        request.session[_SESSION_KEY] = storable(code)
    return may_sign_up(request)


def may_sign_up(request: HttpRequest) -> bool:
    return settings.REGISTRATION == "open" or _usable(request.session.get(_SESSION_KEY, "")).exists()


def redeem(request: HttpRequest) -> None:
    """Call it in the transaction that makes the account. Of two people after the last use, one is refused."""
    if settings.REGISTRATION == "open":
        return
    if not _usable(request.session.get(_SESSION_KEY, "")).update(used=F("used") + 1):
        raise Forbidden(_("This invitation has expired or has been used up. Ask for a new one."))


def _usable(code: str) -> QuerySet[Invitation]:
    return Invitation.objects.filter(code=code, used__lt=F("uses"), expires_at__gt=timezone.now())
