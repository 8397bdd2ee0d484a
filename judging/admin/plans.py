from django.contrib import admin

from judging.models import Trio
from judging.scorecards.rates import wilson_interval
from opensolve.web.admin import RecordAdmin


@admin.register(Trio)
class TrioAdmin(RecordAdmin):
    list_display = [
        "names",
        "proceed",
        "block",
        "arbitrate",
        "unavailable",
        "conflict_rate",
        "real_problems",
        "refused_tools",
    ]

    def conflict_rate(self, trio: Trio) -> str:
        return _share(trio.conflicts, trio.proceed + trio.block + trio.arbitrate)

    @admin.display(description="Experts found a real problem")
    def real_problems(self, trio: Trio) -> str:
        return _share(trio.upheld, trio.arbitrated)


def _share(part: int, whole: int) -> str:
    if not whole:
        return "-"
    low, high = wilson_interval(part / whole, whole)
    return f"{part / whole:.0%} of {whole:,} ({low:.0%} to {high:.0%})"
