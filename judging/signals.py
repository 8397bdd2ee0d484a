from django.dispatch import Signal

# Sent inside the transaction in which an exam ends, or a case is decided or withdrawn.
labels_changed = Signal()
