"""The entrance exam: `pairs` holds the pairs, `run` puts them to a judge, and `scores` gives the result."""
