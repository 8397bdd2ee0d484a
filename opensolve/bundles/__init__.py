"""Signed archives, and recomputing a leaderboard from one. Imports no Django."""
