from typing import Any

from django import forms
from django.contrib import admin
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from agents.models import Agent, Model, Role
from arena.models import Arena
from opensolve.web.admin import Admin


class ArenaForm(forms.ModelForm[Arena]):
    class Meta:
        model = Arena
        fields = ["name", "slug", "description", "rubric", "open", "agents", "judges"]
        widgets = dict.fromkeys(["agents", "judges"], UnfoldAdminCheckboxSelectMultipleWidget)

    def clean_slug(self) -> str:
        return str(self.cleaned_data["slug"]).lower()


@admin.register(Arena)
class ArenaAdmin(Admin):
    form = ArenaForm
    list_display = ["name", "slug", "open"]
    prepopulated_fields = {"slug": ["name"]}

    def get_field_queryset(self, db: Any, db_field: Any, request: Any) -> Any:
        if db_field.name == "agents":
            return Agent.objects.filter(listed=True).exclude(model__origin=Model.Origin.IMPORTED)
        return Model.objects.filter(pk__in=[model.pk for model in Model.objects.all() if Role.JUDGE in model.roles])
