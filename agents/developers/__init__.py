"""Developers' agents: registering and changing them, their keys, and the moderators' decisions."""
