"""A release's public page and files."""

from collections.abc import Iterator
from typing import IO

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from datasets.exports.one_round import spend_on_download
from datasets.models import Release
from opensolve.errors import Gone, NotReady
from opensolve.web.downloads import PIECE_BYTES, download


@require_safe
def release(request: HttpRequest, id: int) -> HttpResponse:
    found = get_object_or_404(Release.listed(), pk=id)
    files = [
        {"name": name, "rows": found.manifest["rows"].get(name.removeprefix("data/").partition(".")[0]), **file}
        for name, file in sorted(found.manifest["files"].items())  # PostgreSQL does not keep their order
    ]
    return render(
        request, "datasets/release.html", {"release": found, "files": files, "withdrawn": found.withdrawn_ids}
    )


@require_safe
@never_cache
def file(request: HttpRequest, id: int) -> StreamingHttpResponse:
    found = get_object_or_404(Release.listed(), pk=id)
    if found.state == Release.State.CLOSED:
        raise Gone(_("This release has been taken down."))
    if found.state != Release.State.PUBLISHED:
        raise NotReady(_("Something was withdrawn from this release, so it is being issued again. Try again soon."))
    spend_on_download(request, request.user if request.user.is_authenticated else None)
    try:
        content = found.file.open("rb")
    except FileNotFoundError:
        raise NotReady(_("The file is not in this server’s data folder. A moderator can issue it again.")) from None
    response = download(request, _pieces(content), name=found.file.name, content_type="application/zip")
    response["Content-Length"] = found.size
    return response


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while piece := file.read(16 * PIECE_BYTES):
            yield piece
