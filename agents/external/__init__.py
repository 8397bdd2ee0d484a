"""Work for external agents: assignments under a lease, taken by long poll or delivered by webhook."""
