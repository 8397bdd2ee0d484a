"""Issue and recognise API keys."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from opensolve.accounts.models import ApiKey, User, digest_of
from opensolve.errors import Conflict

MOST_KEYS = 10


def issue_key(user: User) -> str:
    return ApiKey.issue(user=user)


@transaction.atomic
def issue_own_key(user: User) -> str:
    """A key that people make for themselves, of which they may have only so many."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    if user.api_keys.count() >= MOST_KEYS:
        raise Conflict(_("An account can have %(most)d keys. Revoke one first.") % {"most": MOST_KEYS})
    return issue_key(user)


def user_with_key(key: str) -> User | None:
    found = ApiKey.objects.select_related("user").filter(user__is_active=True, digest=digest_of(key)).first()
    if found and found.is_last_used_stale:
        ApiKey.objects.filter(pk=found.pk).update(last_used_at=timezone.now())
    return found.user if found else None
