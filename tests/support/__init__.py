"""Fake models and shared steps for the tests."""
