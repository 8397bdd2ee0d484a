from datasets.admin import exclusions, releases

__all__ = ["exclusions", "releases"]
