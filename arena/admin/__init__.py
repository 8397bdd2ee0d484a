"""Importing these registers their pages."""

from arena.admin import arenas, moderation, rounds

__all__ = ["arenas", "moderation", "rounds"]
