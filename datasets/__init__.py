"""Exports, releases, and bundles from which anyone can recompute a leaderboard."""
