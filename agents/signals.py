from django.dispatch import Signal

# Sent with `assignment`, whose call holds the text that has been streamed so far.
text_arrived = Signal()

# Sent with `assignment` once it has failed, or has been answered and has no task to read the answer.
result_known = Signal()
