"""Commands that run the arena."""
