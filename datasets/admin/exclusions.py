"""The models and rounds that are kept out of datasets."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from datasets.models import Exclusion, Omission
from datasets.releases import withdrawals
from opensolve.web.admin import Admin, RecordAdmin


@admin.register(Exclusion)
class ExclusionAdmin(Admin):
    list_display = ["__str__", "reason"]
    list_select_related = ["model"]

    def save_model(self, request: HttpRequest, obj: Exclusion, form: Any, change: bool) -> None:
        obj.save()
        withdrawals.exclusions_changed()


@admin.register(Omission)
class OmissionAdmin(RecordAdmin):
    """Deleting an omission lets its round into later exports again."""

    deletable = True
    list_display = ["__str__", "reason", "moderator", "created_at"]
    list_select_related = ["moderator"]
