"""Rounds become records, records become the rows of a format, and rows become a file."""
