"""Signals through which higher apps add to a person's data export, and erase their data."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.dispatch import Signal

# Rows may hold dates and Decimals. They are read while the file is sent, so `QuerySet.iterator()` keeps memory flat.
Sections = Mapping[str, Iterable[Mapping[str, Any]]]

# Sent with `user`. Each receiver returns `Sections`.
collecting_data = Signal()

# Sent with `user`, inside the transaction that deletes the account and before its row is deleted.
deleting_account = Signal()
