"""How the apps above this one add to a person's download, and erase what they hold."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.dispatch import Signal

# Rows may hold dates and Decimals. They are read while the file is sent, so `QuerySet.iterator()` keeps memory flat.
Sections = Mapping[str, Iterable[Mapping[str, Any]]]

# Sent with `user`. Each receiver returns `Sections`.
collecting_data = Signal()

# Sent with `user`, inside the transaction that deletes the account and before its row goes.
deleting_account = Signal()
