"""Judges, blinding and verdicts. This app knows texts, never questions or rounds."""
