"""The check for private people's names, addresses and identity numbers, which a round must pass to be exported."""
