from datasets.admin import exclusions, privacy, releases

__all__ = ["exclusions", "privacy", "releases"]
