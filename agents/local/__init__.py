"""Real models on this machine, with no key: download, convert and serve them."""
