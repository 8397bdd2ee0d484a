"""Delete an account, at its owner's request or from the admin."""

from collections.abc import Iterable

from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import models, transaction
from django.utils.translation import gettext as _

from opensolve.accounts.models import User
from opensolve.accounts.signals import deleting_account
from opensolve.errors import Conflict


@transaction.atomic
def delete_account(user: User) -> None:
    if user.is_superuser:  # lock the administrators, so that the last two cannot both leave at once
        list(User.objects.filter(is_superuser=True).order_by("pk").select_for_update())
    if not User.objects.filter(pk=user.pk).select_for_update().first():
        return  # the form was sent twice
    if leaves_no_administrator([user]):
        raise Conflict(_("The last administrator’s account cannot be deleted. Make someone else one first."))
    deleting_account.send(User, user=user)
    anonymise_in_admin_log(user)
    user.delete()


def leaves_no_administrator(leaving: Iterable[User]) -> bool:
    administrators = [user.pk for user in leaving if user.is_superuser]
    others = User.objects.filter(is_superuser=True, is_active=True).exclude(pk__in=administrators)
    return bool(administrators) and not others.exists()


def anonymise_in_admin_log(row: models.Model) -> None:
    """Remove a row's name from the admin's history, which would keep it after the row is deleted."""
    entries = LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(row), object_id=str(row.pk))
    entries.update(object_repr="A deleted account")
