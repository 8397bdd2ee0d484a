"""Measure judges from arrays of their ballots: `figures` and `drift` describe them, `measure` stores the result."""
