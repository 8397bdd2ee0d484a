from judging.admin import cases, judges, plans

__all__ = ["cases", "judges", "plans"]
