"""Look up people's verified addresses, and send mail."""

import logging

from allauth.account.models import EmailAddress
from django.conf import settings
from django.core.mail import EmailMessage
from django.utils.translation import gettext as _

from opensolve.accounts.models import User
from opensolve.errors import NotReady

logger = logging.getLogger(__name__)


def verified_address(user: User) -> str | None:
    """Where mail for this person goes. Never use `user.email`, which nobody may have verified."""
    found = EmailAddress.objects.filter(user=user, verified=True).order_by("-primary", "pk").first()
    return str(found.email) if found else None


def awaits_verification(user: User) -> bool:
    return settings.SENDS_EMAIL and user.must_verify_email and verified_address(user) is None


def deliver(message: EmailMessage) -> None:
    try:
        message.send()
    except (OSError, ValueError) as error:  # SMTP errors are OSErrors; an invalid address is a ValueError
        logger.error("Mail was not sent. Check OPENSOLVE_EMAIL_URL. %r", error)
        raise NotReady(_("The email could not be sent. Check the address, or try again in a few minutes.")) from None
