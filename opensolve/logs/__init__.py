"""The log on standard error. A line says which job and round it came from, and never shows a key.

Give a line facts of its own with `logger.info("...", extra={"facts": {...}})`. Log no question or answer.
"""
