from typing import cast

from django.contrib import admin
from django.db.models import Count, F, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from judging.cases import decisions, queue
from judging.models import Case, Decision, Expert
from opensolve.accounts.models import User
from opensolve.web.admin import RecordAdmin


@admin.register(Expert)
class ExpertAdmin(RecordAdmin):
    list_display = ["user", "field_names", "state", "decided", "upheld", "created_at"]
    list_filter = ["state"]
    search_fields = ["user__username"]
    actions = ["certify", "decline"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Expert]:
        made = Q(user__decisions__state=Decision.State.MADE)
        checked = made & Q(user__decisions__case__state=Case.State.DECIDED, user__decisions__case__needs__gt=1)
        return Expert.objects.select_related("user").annotate(
            made=Count("user__decisions", filter=made),
            checked=Count("user__decisions", filter=checked),
            agreed=Count(
                "user__decisions", filter=checked & Q(user__decisions__choice=F("user__decisions__case__choice"))
            ),
        )

    @admin.display(description="Decisions")
    def decided(self, expert: Expert) -> int:
        return int(vars(expert)["made"])

    @admin.display(description="Upheld by others")
    def upheld(self, expert: Expert) -> str:
        return "{agreed} of {checked}".format_map(vars(expert))

    @admin.action(description="Certify", permissions=["act"])
    def certify(self, request: HttpRequest, experts: QuerySet[Expert]) -> None:
        self._set(request, experts, Expert.State.CERTIFIED)

    @admin.action(description="Decline or revoke", permissions=["act"])
    def decline(self, request: HttpRequest, experts: QuerySet[Expert]) -> None:
        self._set(request, experts, Expert.State.DECLINED)

    def _set(self, request: HttpRequest, experts: QuerySet[Expert], state: Expert.State) -> None:
        for expert in experts:
            expert.state = state
            expert.save(update_fields=["state"])
            self.log_change(request, expert, f"{state.label}.")
            self.message_user(request, f"{expert}: {state}.")


@admin.register(Case)
class CaseAdmin(RecordAdmin):
    list_display = ["__str__", "kind", "field", "state", "needs", "choice", "created_at"]
    list_filter = ["state", "kind", "field"]
    actions = ["arbitrate", "require_two", "withdraw"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Case]:
        return Case.objects.defer("question", "a", "b")

    @admin.action(description="Arbitrate the first of them", permissions=["act"])
    def arbitrate(self, request: HttpRequest, cases: QuerySet[Case]) -> HttpResponse:
        return redirect("case", queue.take_to_arbitrate(cases[0].pk, cast(User, request.user)).case_id)

    @admin.action(description="Require two experts", permissions=["act"])
    def require_two(self, request: HttpRequest, cases: QuerySet[Case]) -> None:
        self.message_user(request, f"Open cases that now need two experts: {decisions.require_two(cases)}.")

    @admin.action(description="Withdraw, with any decision", permissions=["act"])
    def withdraw(self, request: HttpRequest, cases: QuerySet[Case]) -> None:
        for case in cases:
            self.log_change(request, case, "Withdrawn.")
        self.message_user(request, f"Cases withdrawn: {decisions.withdraw(cases)}.")


@admin.register(Decision)
class DecisionAdmin(RecordAdmin):
    list_display = ["case", "user", "state", "choice", "final", "ended_at"]
    list_filter = ["state", "final"]
    list_select_related = ["case", "user"]
    search_fields = ["user__username", "=case__id"]
    ordering = ["-id"]
