from django.contrib import admin

from judging.models import JudgeVersion
from opensolve.web.admin import RecordAdmin


@admin.register(JudgeVersion)
class JudgeVersionAdmin(RecordAdmin):
    list_display = ["model", "number", "prompt_version", "created_at"]
