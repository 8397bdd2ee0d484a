"""Issue and recognise API keys."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone

from opensolve.accounts.models import ApiKey, User


def issue_key(user: User) -> str:
    key = "osk_" + secrets.token_urlsafe(32)
    ApiKey.objects.create(user=user, digest=_digest(key), prefix=key[:10])
    return key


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
