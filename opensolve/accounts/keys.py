"""Issue and recognise API keys."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from opensolve.accounts.models import ApiKey, User
from opensolve.errors import Conflict

MOST_KEYS = 10


def issue_key(user: User) -> str:
    key = "osk_" + secrets.token_urlsafe(32)
    ApiKey.objects.create(user=user, digest=_digest(key), prefix=key[:10])
    return key


@transaction.atomic
def issue_own_key(user: User) -> str:
    """A key that people make for themselves, of which they may have only so many."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    if user.api_keys.count() >= MOST_KEYS:
        raise Conflict(_("An account can have %(most)d keys. Revoke one first.") % {"most": MOST_KEYS})
    return issue_key(user)


def user_with_key(key: str) -> User | None:
    found = ApiKey.objects.select_related("user").filter(digest=_digest(key), user__is_active=True).first()
    if found is None:
        return None
    now = timezone.now()
    if found.last_used_at is None or now - found.last_used_at > timedelta(minutes=1):  # spare polling a write
        ApiKey.objects.filter(pk=found.pk).update(last_used_at=now)
    return found.user


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
