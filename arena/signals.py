"""How the arena tells the app above it that something has happened."""

from django.dispatch import Signal

# Sent with `round_id`, in the transaction in which one of its questions or answers is deleted, withheld, made less
# visible or taken out of datasets.
access_narrowed = Signal()

# Sent with `round_id`, in the transaction in which a round that is no practice ends with its ranking.
round_done = Signal()

# Sent outside any transaction, with a refit's `ledger` and its `tables`: a `Leaderboard` by scope and style control.
# Each receiver returns a function, which is called with the new `Snapshot` in the transaction that stores it.
boards_fitted = Signal()
