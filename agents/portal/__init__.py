"""A developer's pages. Those that show results are in `arena`."""
