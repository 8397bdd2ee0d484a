from typing import cast
from uuid import UUID

from django import forms
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from arena.questions.access import find_readable
from datasets.exports import one_round
from datasets.exports.export import begin, send
from datasets.exports.files import CONTENT_TYPES
from datasets.exports.formats import FORMATS
from datasets.exports.forms import Day, ExportForm, LayoutForm
from datasets.models import Export
from opensolve.accounts.models import User
from opensolve.web.downloads import any_accept
from opensolve.web.problems import documented
from opensolve.web.serializers import Serializer

_FILE = {(200, content_type): OpenApiTypes.BINARY for content_type in CONTENT_TYPES.values()}
_TYPES = {forms.FloatField: OpenApiTypes.NUMBER, Day: OpenApiTypes.DATE}


class ExportSerializer(Serializer):
    state = s.CharField(help_text="waiting, running, done or stopped.")
    total = s.IntegerField(allow_null=True, help_text="Rounds to read.")
    done = s.IntegerField()
    rows = s.IntegerField()
    held_back = s.IntegerField(help_text="Rounds left out until their privacy check has passed.")


def _parameters(form: type[forms.Form]) -> list[OpenApiParameter]:
    in_path = [
        OpenApiParameter("kind", location="path", enum=FORMATS, description="The format."),
        OpenApiParameter("ending", location="path", enum=list(CONTENT_TYPES)),
    ]
    return in_path + [
        OpenApiParameter(name, _TYPES.get(type(field), OpenApiTypes.STR), description=field.help_text or "")
        for name, field in form.base_fields.items()
        if name not in ("format", "file_type")
    ]


def _choices(request: Request, kind: str, ending: str) -> dict[str, str]:
    """The format is in the path, so that a tool that saves the file gives it a good name."""
    return {**{name: request.query_params[name] for name in request.query_params}, "format": kind, "file_type": ending}


@extend_schema(
    operation_id="export", parameters=_parameters(ExportForm), responses=_FILE | documented(400, 401, 404, 429, 503)
)
@api_view(["GET"])
@permission_classes([IsAuthenticated])
@any_accept
def export(request: Request, kind: str, ending: str) -> StreamingHttpResponse:
    """A dataset, streamed. The header `Link` leads to its progress.

    `OpenSolve-Held-Back` counts the rounds that are left out until their privacy check has passed.
    """
    tracked = begin(request, cast(User, request.user), _choices(request, kind, ending))
    response = send(request, tracked)
    response["Link"] = f'</api/v1/exports/{tracked.pk}>; rel="monitor"'
    return response


@extend_schema(operation_id="read_export", responses={200: ExportSerializer, **documented(401, 404)})
@api_view(["GET"])
@permission_classes([IsAuthenticated])
def progress(request: Request, id: UUID) -> Response:
    """How far a download of yours has come. It is kept for a day."""
    return Response(ExportSerializer(get_object_or_404(Export, pk=id, user=request.user)).data)


@extend_schema(
    operation_id="export_round",
    parameters=_parameters(LayoutForm),
    responses=_FILE | documented(400, 401, 403, 404, 429, 503),
)
@api_view(["GET"])
@permission_classes([IsAuthenticated])
@any_accept
def round_data(request: Request, id: str, kind: str, ending: str) -> StreamingHttpResponse:
    """One round that you have revealed: your own, or one that is in the datasets."""
    return one_round.send(
        request, find_readable(request, id), cast(User, request.user), _choices(request, kind, ending)
    )
