"""The entrance exam: `paper` holds the pairs, `sitting` puts them to a judge, `marking` gives the result."""
