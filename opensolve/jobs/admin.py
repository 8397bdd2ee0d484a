from django.contrib import admin

from opensolve.jobs.models import Job
from opensolve.web.admin import RecordAdmin


@admin.register(Job)
class JobAdmin(RecordAdmin):
    list_display = ["task", "target", "state", "lane", "run_after", "lease_until", "attempts"]
    list_filter = ["state", "task"]
