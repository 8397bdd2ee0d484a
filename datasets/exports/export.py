"""Run an export: read the chosen rounds, lay them out as rows, and stream the file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from arena.models import Question
from datasets.exports import files
from datasets.exports.formats import Row
from datasets.exports.forms import ExportForm
from datasets.models import Export, PrivacyCheck
from datasets.privacy import checks
from opensolve.accounts import rates
from opensolve.accounts.models import User
from opensolve.errors import StillInProgress
from opensolve.web.downloads import download

KEPT_FOR = timedelta(days=1)
CHECK_WAIT_SECONDS = 45
NEGLIGIBLE_SHARE = 0.01
HELD_BACK_HEADER = "OpenSolve-Held-Back"


@dataclass
class Progress:
    total: int = 0  # rounds
    done: int = 0
    rows: int = 0
    finished: bool = False


def export(form: ExportForm, report: Callable[[Progress], None]) -> Iterator[bytes]:
    layout, progress = form.layout, Progress()

    def read(done: int, total: int) -> None:
        progress.done, progress.total = done, total
        report(progress)

    def rows() -> Iterator[Row]:
        for batch in form.selection.batches(read):
            for row in (row for record in batch.values() for row in layout.rows(record)):
                progress.rows += 1
                yield row

    yield from files.encoded(rows(), layout.columns, form.ending)
    progress.finished = True
    report(progress)


def begin(request: HttpRequest, user: User, choices: dict[str, Any]) -> Export:
    ExportForm.checked(choices)
    _spend(request, user)
    Export.objects.filter(updated_at__lt=timezone.now() - KEPT_FOR).delete()
    return Export.objects.create(user=user, choices=choices)


def send(request: HttpRequest, tracked: Export) -> StreamingHttpResponse:
    if not Export.objects.filter(pk=tracked.pk, total=None).update(total=0):  # it is being downloaded again
        _spend(request, tracked.user)

    def report(progress: Progress) -> None:
        Export.objects.filter(pk=tracked.pk).update(**vars(progress), updated_at=timezone.now())
        if not connection.in_atomic_block:
            connection.close()  # a slow reader must not hold a pooled connection

    form = ExportForm.checked(tracked.choices)
    held_back = await_privacy_checks(form.selection.questions())
    Export.objects.filter(pk=tracked.pk).update(held_back=held_back)
    content_type = files.CONTENT_TYPES[form.ending]
    response = download(request, export(form, report), name=form.file_name("opensolve"), content_type=content_type)
    response[HELD_BACK_HEADER] = held_back
    return response


def await_privacy_checks(questions: QuerySet[Question]) -> int:
    """Return how many rounds must be left out. A download is refused if waiting longer would add much to it."""
    left = checks.request_and_wait(questions, CHECK_WAIT_SECONDS)
    if left and left > questions.count() * NEGLIGIBLE_SHARE:
        message = _("Rounds that are still being checked for personal details: %s. Try again in a few minutes.")
        raise StillInProgress(message % f"{left:,}", retry_after=120)
    return checks.checks_of(questions).exclude(state__in=PrivacyCheck.APPROVED).count()


def _spend(request: HttpRequest, user: User) -> None:
    rates.spend(user, "exports", per_hour=settings.EXPORTS_PER_HOUR, address=rates.address_of(request))
