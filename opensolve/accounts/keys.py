"""Issue and recognise API keys."""

import copy
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from opensolve.accounts.models import ApiKey, User, digest_of
from opensolve.batches import Batched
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
    found = _find(digest_of(key))
    if found and found.is_use_worth_noting:
        _note_use(found.pk)
    return copy.copy(found.user) if found else None  # others in its batch may have sent the same key


@Batched
def _find(digests: Sequence[str]) -> list[ApiKey | None]:
    keys = ApiKey.objects.select_related("user").filter(user__is_active=True, digest__in=digests)
    found = {key.digest: key for key in keys}
    return [found.get(digest) for digest in digests]


@Batched
def _note_use(ids: Sequence[int]) -> list[None]:
    """Apart from `_find`, so that only these requests wait if the database is busy."""
    with transaction.atomic():
        ApiKey.objects.filter(pk__in=ids).update(last_used_at=timezone.now())
    return [None] * len(ids)
