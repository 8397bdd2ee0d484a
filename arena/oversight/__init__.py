"""Checks on the jury once a round is done: a second judge reads reasons, and experts get cases."""
