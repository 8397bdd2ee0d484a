"""Which models there are: from a roster file, or detected when there is none."""
