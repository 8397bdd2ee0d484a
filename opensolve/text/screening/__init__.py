"""Checks on text before it leaves the server or reaches other people. Free of Django."""
