"""Load rounds that were recorded elsewhere."""
