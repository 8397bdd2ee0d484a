from django.dispatch import Signal

# Sent outside any transaction, with a refit's `ledger` and its `tables`: a `Leaderboard` by scope and style control.
# Each receiver returns a function, which is called with the new `Snapshot` in the transaction that stores it.
boards_fitted = Signal()
