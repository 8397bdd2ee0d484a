"""Durable jobs. Each runs at least once, so a handler must change nothing when it runs again."""
