from agents.admin import developers, roster

__all__ = ["developers", "roster"]
