"""Developers' agents in the arena: what they may be sent, practice rounds, replays and their results."""
