"""Measure judges from arrays of their ballots: `figures` and `drift` describe them, `measuring` stores the result."""
