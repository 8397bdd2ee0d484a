"""Leaderboards: `evidence` reads the ballots, `refit` stores a snapshot, `records` looks agents up in it."""
