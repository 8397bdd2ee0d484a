"""The choices of an export, checked in one way for the command, the API and the page."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Self

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from arena.models import Arena
from datasets.exports import records
from datasets.exports.formats import Layout
from datasets.exports.records import COMMUNITY, EXPERT, JURY
from datasets.exports.selection import Selection
from opensolve.categories import Category
from opensolve.errors import Refusal

FORMAT_NAMES = {
    "dpo": _("DPO: a chosen and a rejected answer"),
    "kto": _("KTO: good and bad answers"),
    "sft": _("SFT: the best answers"),
    "openai-preference": _("OpenAI’s preference format"),
    "battles": _("Battles: every verdict"),
    "rounds": _("Rounds: all answers, and the ranking"),
}
SOURCE_NAMES = {JURY: _("Jury (model-labelled)"), COMMUNITY: _("Community"), EXPERT: _("Experts")}
FILE_TYPES = {"jsonl": "JSON Lines", "parquet": "Parquet"}
_ANY = ("", _("Any"))


class Word(forms.ChoiceField):
    """A choice that is accepted in any letter case. The error for a wrong one lists the valid ones."""

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).strip().lower()

    def validate(self, value: str) -> None:
        words = [word for word, _name in self.choices if word]  # type: ignore[union-attr, misc]
        if (value or self.required) and value not in words:
            raise forms.ValidationError(gettext("Use one of: %s.") % ", ".join(words))


class Day(forms.DateField):
    """A date, accepted only as year, month and day, since other orders can be misread."""

    input_formats = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"]
    widget = forms.DateInput({"type": "date"})
    default_error_messages = {"invalid": _("Give the year, month and day, as in 2026-12-31.")}


def _arenas() -> list[tuple[str, Any]]:
    return [_ANY, *((arena.slug.lower(), str(arena)) for arena in Arena.objects.all())]


class Choices(forms.Form):
    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        """A name that is not known is refused, since a misspelt filter would let everything through."""
        if unknown := [name for name in given if name not in cls.base_fields]:
            message = gettext("There is no choice called %(name)s. There are: %(names)s.")
            raise Refusal(message % {"name": repr(unknown[0][:40]), "names": ", ".join(cls.base_fields)})
        form = cls(given)
        for name, errors in form.errors.items():
            raise Refusal(f"{name}: {errors[0]}")
        return form

    def _given(self, kind: type[Layout | Selection]) -> dict[str, Any]:
        names = {field.name for field in fields(kind)}
        return {name: value for name, value in self.cleaned_data.items() if name in names and value not in (None, "")}


class SelectionForm(Choices):
    arena = Word(label=_("Arena"), choices=_arenas, required=False)
    category = Word(label=_("Category"), choices=[_ANY, *Category.choices], required=False)
    language = forms.CharField(label=_("Language"), required=False, help_text=_("A code, such as en or zh."))
    since = Day(label=_("From"), required=False)
    until = Day(label=_("Up to and including"), required=False)

    def clean_language(self) -> str:
        """Regions and scripts are not told apart."""
        code: str = self.cleaned_data["language"].lower().replace("_", "-").partition("-")[0]
        if code and code not in records.languages():
            raise forms.ValidationError(gettext("Use one of: %s.") % ", ".join(records.languages()))
        return code

    def clean_until(self) -> Any:
        since, until = self.cleaned_data.get("since"), self.cleaned_data["until"]
        if since and until and until < since:
            raise forms.ValidationError(gettext("This is before the first day."))
        return until

    @property
    def selection(self) -> Selection:
        return Selection(**self._given(Selection))


class LayoutForm(Choices):
    format = Word(label=_("Format"), choices=FORMAT_NAMES)
    file_type = Word(label=_("File"), choices=FILE_TYPES, required=False)
    labels = Word(label=_("Labels"), choices=SOURCE_NAMES, required=False)
    conversational = Word(
        label=_("Texts"), choices={"false": _("As strings"), "true": _("As messages")}, required=False
    )
    min_margin = forms.FloatField(
        label=_("Least margin"),
        required=False,
        min_value=0,
        max_value=1,
        help_text=_("From 0 to 1, where 1 is unanimous."),
    )
    max_length_gap = forms.FloatField(
        label=_("Greatest length gap"),
        required=False,
        min_value=0,
        max_value=1,
        help_text=_("From 0 to 1, as a share of the longer answer."),
    )

    def clean(self) -> None:
        given = self._given(Layout)
        if given.get("format") == "rounds":
            for name in ("labels", "min_margin", "max_length_gap"):
                if given.get(name, JURY) != JURY:
                    self.add_error(name, gettext("The format rounds has every answer, and only the jury’s ranking."))

    @property
    def layout(self) -> Layout:
        given = self._given(Layout)
        given["conversational"] = given.get("conversational") == "true"
        return Layout(**given)

    @property
    def ending(self) -> str:
        return str(self.cleaned_data["file_type"] or "jsonl")

    def file_name(self, subject: str) -> str:
        chosen = self.cleaned_data
        parts = subject, chosen["format"], "" if chosen["labels"] == JURY else chosen["labels"], chosen.get("split")
        return f"{'-'.join(filter(None, parts))}.{self.ending}"


class ExportForm(SelectionForm, LayoutForm):
    split = Word(label=_("Split"), choices=[_ANY, ("train", "train"), ("test", "test")], required=False)
