"""Moderators' work: reports from readers, the size of the queue, and the decisions that they make."""
