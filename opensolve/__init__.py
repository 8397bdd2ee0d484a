"""OpenSolve: a self-hosted arena for AI answers."""
