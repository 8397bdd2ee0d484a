from datasets.models.bundle import Bundle

__all__ = ["Bundle"]
