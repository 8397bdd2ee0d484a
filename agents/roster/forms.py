from typing import Any

from django import forms

from agents.local.catalogue import locate
from agents.models import Model, Role
from opensolve.errors import Refusal


class Options(forms.JSONField):
    """Turns two errors that Django does not catch into validation errors: a huge number, and too deep nesting."""

    def to_python(self, value: Any) -> Any:
        try:
            return super().to_python(value)
        except (ValueError, RecursionError):
            raise forms.ValidationError(self.error_messages["invalid"]) from None

    def bound_data(self, data: Any, initial: Any) -> Any:
        try:
            return super().bound_data(data, initial)
        except (ValueError, RecursionError):
            return forms.fields.InvalidJSONInput(data)


class ModelForm(forms.ModelForm[Model]):
    """The rules for a model, shared by roster files and the admin."""

    roles = forms.MultipleChoiceField(choices=Role.choices, required=False, widget=forms.CheckboxSelectMultiple)

    class Meta:
        model = Model
        fields = [
            *("name", "runtime", "model", "lab", "roles", "enabled"),
            *("base_url", "api_key_env_var", "timeout", "concurrency"),
            *("max_tokens", "temperature", "options", "verdicts", "reasons_inline", "input_price", "output_price"),
            *("daily_dollars", "daily_tokens", "no_tools"),
        ]
        field_classes = {"options": Options}

    def clean_lab(self) -> str:
        """Lower-case the lab, since labs are compared to detect a judge rating its own lab's answers."""
        return str(self.cleaned_data["lab"]).lower()

    def clean_options(self) -> Any:
        return self.cleaned_data["options"] or {}

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("runtime") == "local" and (model_id := self.cleaned_data.get("model")):
            try:
                source = locate(model_id)
            except Refusal as refusal:
                self.add_error("model", str(refusal))
                return
            if not source.repository and not source.path.is_file():
                self.add_error("model", "There is no such file.")
