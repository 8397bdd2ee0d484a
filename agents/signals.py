from django.dispatch import Signal

# Sent with `assignment`, whose call holds the text that has been streamed so far.
text_arrived = Signal()

# Sent with `agent` and `cause`, once the assignment's end has committed.
assignment_ended = Signal()
