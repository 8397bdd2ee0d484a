"""The datasets page, an export's progress, and the download of one round."""

from typing import cast
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_safe

from arena.questions.access import find_readable
from datasets.exports import one_round
from datasets.exports.export import begin, send
from datasets.exports.formats import LAYOUTS
from datasets.exports.forms import ExportForm
from datasets.models import Export, Release
from opensolve.accounts.models import User
from opensolve.web.pagination import page_of


@require_http_methods(["GET", "HEAD", "POST"])
def datasets(request: HttpRequest) -> HttpResponse:
    form = ExportForm(request.POST if request.method == "POST" else None)
    if form.is_bound and not request.user.is_authenticated:
        return redirect_to_login(request.path)
    if form.is_valid():
        choices = {name: request.POST[name] for name in form.fields if name in request.POST}
        return redirect("export", begin(request, cast(User, request.user), choices).pk)
    releases, older = page_of(request, Release.listed(), 20)
    context = {"form": form, "releases": releases, "older": older}
    return render(request, "datasets/datasets.html", context, status=400 if form.errors else 200)


@login_required
@never_cache
@require_safe
def progress(request: HttpRequest, id: UUID) -> HttpResponse:
    export = get_object_or_404(Export, pk=id, user=request.user)
    template = "datasets/progress.html" if "HX-Request" in request.headers else "datasets/export.html"
    return render(request, template, {"export": export})


@login_required
@never_cache
@require_GET
def file(request: HttpRequest, id: UUID) -> StreamingHttpResponse:
    return send(request, get_object_or_404(Export, pk=id, user=request.user))


@login_required
@never_cache
@require_safe
def round_data(request: HttpRequest, slug: str) -> StreamingHttpResponse:
    layout = LAYOUTS.get(request.GET.get("table", "rounds"))
    if layout is None:
        raise Http404
    choices = {"format": layout.format, "labels": layout.labels, "file_type": request.GET.get("file_type", "")}
    return one_round.send(request, find_readable(request, slug), cast(User, request.user), choices)
