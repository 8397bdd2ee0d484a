"""Prepare an answer for readers who must not know who wrote it. Free of Django."""
