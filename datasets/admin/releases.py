"""Draft a release, read its sample and what is flagged, and publish it."""

from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.text import Truncator
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from arena.rounds.moderation import NO_MODERATING_MODEL, moderating_model
from datasets.exports.forms import SelectionForm
from datasets.exports.records import Record
from datasets.models import Item, PrivacyCheck, Release
from datasets.privacy import checks
from datasets.releases import drafts, review
from opensolve.accounts.models import User
from opensolve.errors import Refusal
from opensolve.web.admin import RecordAdmin

ACTIONS = {
    "publish": review.publish,
    "check_again": review.check_again,
    "draft_again": review.draft_again,
    "try_again": review.try_again,
    "close": review.close,
}
FILTERS = tuple(SelectionForm.base_fields)


class DraftForm(SelectionForm, forms.ModelForm[Release]):
    class Meta:
        model = Release
        fields = ["title", "description", "licence"]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for field in (self.fields[name] for name in FILTERS):
            if isinstance(field, forms.ChoiceField):
                field.widget = UnfoldAdminSelectWidget(choices=field.choices)
            else:
                field.widget = UnfoldAdminTextInputWidget({"type": field.widget.input_type})


class ReviewingAdmin(RecordAdmin):
    def has_act_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("datasets.change_release")

    def change_view(self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None) -> Any:
        row = self.get_viewable_or_404(request, object_id)
        if request.method == "POST":
            if not self.has_act_permission(request):
                raise PermissionDenied
            try:
                return self.decide(request, row, cast(User, request.user), request.POST.get("action", ""))
            except Refusal as refusal:
                self.message_user(request, str(refusal), messages.ERROR)
        context = {"title": str(row), "opts": self.opts, "may_act": self.has_act_permission(request), **self.shown(row)}
        template = f"admin/datasets/{self.opts.model_name}.html"
        return TemplateResponse(request, template, self.admin_site.each_context(request) | context)

    def decide(self, request: HttpRequest, row: Any, moderator: User, action: str) -> HttpResponse:
        raise NotImplementedError

    def shown(self, row: Any) -> dict[str, Any]:
        raise NotImplementedError


@admin.register(Release)
class ReleaseAdmin(ReviewingAdmin):
    form = DraftForm
    list_display = ["title", "state", "revision", "created_at", "issued_at"]
    fieldsets = [(None, {"fields": ["title", "description", "licence"]}), ("Only some rounds", {"fields": FILTERS})]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("datasets.add_release")

    def save_model(self, request: HttpRequest, obj: Release, form: DraftForm, change: bool) -> None:
        obj.choices = {name: str(form.cleaned_data[name]) for name in FILTERS if form.cleaned_data[name]}
        obj.drafted_by = cast(User, request.user)
        obj.save()
        drafts.begin(obj)

    def response_add(self, request: HttpRequest, obj: Release, post_url_continue: str | None = None) -> HttpResponse:
        return redirect("admin:datasets_release_change", obj.pk)

    def decide(self, request: HttpRequest, row: Release, moderator: User, action: str) -> HttpResponse:
        if action not in ACTIONS:
            raise Refusal("Choose one of the actions.")
        ACTIONS[action](row.pk, moderator)
        if action == "close" and not row.revision:
            return redirect("admin:datasets_release_changelist")
        return redirect("admin:datasets_release_change", row.pk)

    def shown(self, row: Release) -> dict[str, Any]:
        counts = row.included.aggregate(
            rounds=Count("pk"),
            sample=Count("pk", filter=Q(sampled=True)),
            flagged=Count("pk", filter=Item.FLAGGED),
            unchecked=Count("pk", filter=Q(model_check__in=[Item.Check.WAITING, Item.Check.QUEUED])),
            failed=Count("pk", filter=Q(model_check=Item.Check.FAILED, kept=False)),
        )
        return {
            **({} if row.revision else self._privacy_figures(row)),
            "release": row,
            "counts": counts | {"to_review": row.to_review.count(), "left": row.items.count() - counts["rounds"]},
            "next": row.to_review.only("pk").first(),
            "working": row.state in (Release.State.DRAFTING, Release.State.CHECKING, Release.State.BUILDING),
            "lost": row.state == Release.State.PUBLISHED and not row.file.exists(),
            "no_model": "" if moderating_model() else NO_MODERATING_MODEL,
        }

    def _privacy_figures(self, draft: Release) -> dict[str, int]:
        left_out = checks.checks_of(drafts.questions_of(draft).exclude(round__in=draft.items.values("round")))
        return left_out.aggregate(
            privacy_checks=Count("pk", filter=Q(state__in=PrivacyCheck.UNFINISHED)),
            held_back=Count("pk", filter=Q(state=PrivacyCheck.State.HELD)),
            cleared_since=Count("pk", filter=Q(approved_at__gt=draft.created_at, round__ended_at__lt=draft.created_at)),
        )


@admin.register(Item)
class ItemAdmin(ReviewingAdmin):
    list_display = ["__str__", "release", "state", "sampled", "why", "kept"]
    list_filter = ["release", "state", "sampled", "kept"]
    list_select_related = ["release"]
    search_fields = ["=question_id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Item]:
        return Item.objects.defer("record")

    @admin.display(description="Flagged")
    def why(self, item: Item) -> str:
        return Truncator(f"{item.model_finding} {item.flags}".strip()).chars(70) or "-"

    def decide(self, request: HttpRequest, row: Item, moderator: User, action: str) -> HttpResponse:
        if action == "keep":
            review.keep(row, moderator, warned=request.POST.get("warned") == "True")
        elif action == "omit":
            review.omit(row, moderator, request.POST.get("reason", ""))
        else:
            raise Refusal("Choose one of the decisions.")
        if following := row.release.to_review.only("pk").first():
            return redirect("admin:datasets_item_change", following.pk)
        return redirect("admin:datasets_release_change", row.release_id)

    def shown(self, row: Item) -> dict[str, Any]:
        """Answers are shown under their labels, so that reviewing a round does not reveal its agents."""
        reasons = distinct_reasons(row.record) if row.record else []
        return {"item": row, "reasons": reasons, "to_review": row.release.to_review.count()}


def distinct_reasons(record: Record) -> list[str]:
    return list(dict.fromkeys(verdict["reason"] for verdict in record["verdicts"] if verdict["reason"]))
