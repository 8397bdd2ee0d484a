"""People: how they sign up and in, their roles, their API keys, their rate limits and their data."""
