from typing import Any

from django import forms
from django.contrib import admin

from agents.models import Agent, Model, Role
from arena.models import Arena
from opensolve.web.admin import Admin


class ArenaForm(forms.ModelForm[Arena]):
    class Meta:
        model = Arena
        fields = ["name", "slug", "description", "rubric", "open", "agents", "judges"]

    def clean_judges(self) -> Any:
        if others := [model.name for model in self.cleaned_data["judges"] if Role.JUDGE not in model.roles]:
            raise forms.ValidationError(f"These do not have the role judge: {', '.join(others)}.")
        return self.cleaned_data["judges"]


@admin.register(Arena)
class ArenaAdmin(Admin):
    form = ArenaForm
    list_display = ["name", "slug", "open"]
    prepopulated_fields = {"slug": ["name"]}
    filter_horizontal = ["agents", "judges"]

    def get_field_queryset(self, db: Any, db_field: Any, request: Any) -> Any:
        """Imported agents and judges cannot be called."""
        if db_field.name == "agents":
            return Agent.objects.exclude(model__origin=Model.Origin.IMPORTED)
        return Model.objects.exclude(origin=Model.Origin.IMPORTED)
