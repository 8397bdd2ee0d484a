"""Adapters for model APIs, free of Django. The product reaches them only through `agents.calls`."""
