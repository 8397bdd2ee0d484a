"""Developers' agents in the arena: practice rounds, replays and their results."""
