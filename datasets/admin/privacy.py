"""The admin queue of rounds that a moderator must check for private people's details."""

from typing import Any, cast

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator

from datasets.admin.releases import ReviewingAdmin, distinct_reasons
from datasets.models import PrivacyCheck
from datasets.privacy import checks, review
from datasets.releases.review import omit_round
from opensolve.accounts.models import User
from opensolve.errors import Refusal


@admin.register(PrivacyCheck)
class PrivacyCheckAdmin(ReviewingAdmin):
    list_display = ["question", "state", "why", "to_mask"]
    list_filter = ["state"]
    search_fields = ["=round__questions__slug"]
    actions = ["clear", "check_again"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[PrivacyCheck]:
        return review.reviewable().defer("passages_read")

    def question(self, check: PrivacyCheck) -> str:
        return f"Question {vars(check)['question_id']}"

    def why(self, check: PrivacyCheck) -> str:
        return Truncator(check.detail).chars(80) or "-"

    def to_mask(self, check: PrivacyCheck) -> str:
        return Truncator("; ".join(check.personal)).chars(60) or "-"

    @admin.action(description="Clear for datasets, masking what was found", permissions=["act"])
    def clear(self, request: HttpRequest, chosen: QuerySet[PrivacyCheck]) -> None:
        self.message_user(request, review.clear_many(chosen, cast(User, request.user)))

    @admin.action(description="Have the model check them again", permissions=["act"])
    def check_again(self, request: HttpRequest, chosen: QuerySet[PrivacyCheck]) -> None:
        count = checks.retry(PrivacyCheck.objects.filter(pk__in=chosen.values("pk")))
        self.message_user(request, f"Rounds sent to the model: {count:,}.")

    def decide(self, request: HttpRequest, row: PrivacyCheck, moderator: User, action: str) -> HttpResponse:
        if action == "clear":
            review.clear(row, moderator, request.POST.get("personal", "").splitlines())
        elif action == "omit":
            omit_round(row.round_id, moderator, request.POST.get("reason", ""))
        else:
            raise Refusal("Choose one of the decisions.")
        self.message_user(request, f"{self.question(row)} is {'cleared' if action == 'clear' else 'omitted'}.")
        if following := review.held().first():
            return redirect("admin:datasets_privacycheck_change", following.pk)
        return redirect("admin:datasets_privacycheck_changelist")

    def shown(self, row: PrivacyCheck) -> dict[str, Any]:
        record = review.preview(row)
        return {
            "title": self.question(row),
            "check": row,
            "record": record,
            "reasons": distinct_reasons(record),
            "personal": "\n".join(" ".join(value.split()) for value in row.personal),
        }
