from judging.admin import cases, judges

__all__ = ["cases", "judges"]
