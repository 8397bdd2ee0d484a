from datasets.models.bundle import Bundle
from datasets.models.export import Exclusion, Export, Omission
from datasets.models.privacy import PrivacyCheck
from datasets.models.release import Item, Release

__all__ = ["Bundle", "Exclusion", "Export", "Item", "Omission", "PrivacyCheck", "Release"]
