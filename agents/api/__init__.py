"""The routes of developers' agents."""
