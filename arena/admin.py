from django.contrib import admin

from arena.models import Answer, Ballot, Question, Round
from opensolve.web.admin import RecordAdmin


@admin.register(Question)
class QuestionAdmin(RecordAdmin):
    list_display = ["__str__", "asker", "visibility", "round", "created_at"]
    list_filter = ["visibility"]
    list_select_related = ["asker", "round"]
    search_fields = ["text", "=slug"]


@admin.register(Round)
class RoundAdmin(RecordAdmin):
    list_display = ["__str__", "state", "ranking", "budget", "created_at", "ended_at"]
    list_filter = ["state"]
    list_select_related = ["ranking", "budget"]


@admin.register(Answer)
class AnswerAdmin(RecordAdmin):
    list_display = ["label", "round", "version", "state", "cause", "flagged"]
    list_filter = ["state", "flagged"]
    list_select_related = ["round", "version__agent"]
    ordering = ["-id"]


@admin.register(Ballot)
class BallotAdmin(RecordAdmin):
    list_display = ["__str__", "round", "judge", "first", "second", "wave", "choice", "cause", "voided_at"]
    list_filter = ["state", "judge__model"]
    list_select_related = ["round", "judge__model", "first", "second"]
