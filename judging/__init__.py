"""Judges, blinding and verdicts. This app works on plain texts, and does not depend on questions or rounds."""
