"""Asking a question, estimating its cost, searching for it, and changing or deleting it."""
