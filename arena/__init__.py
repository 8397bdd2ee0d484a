"""Questions, rounds and rankings, and every page that shows results."""
