"""Models, the calls made to them, and the agents that compete."""
