from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.models import Release
from opensolve.web.problems import documented
from opensolve.web.serializers import Serializer


class ReleaseSerializer(Serializer):
    id = s.IntegerField()
    title = s.CharField()
    description = s.CharField(allow_blank=True)
    licence = s.CharField()
    state = s.CharField(help_text="published, building (it is being issued again) or closed.")
    revision = s.IntegerField()
    issued_at = s.DateTimeField()
    questions = s.IntegerField(source="manifest.questions")
    download = s.SerializerMethodField(help_text="The zip file's address, while it is published.")
    sha256 = s.CharField()
    size = s.IntegerField(help_text="In bytes.")
    withdrawn = s.ListField(source="withdrawn_ids", child=s.CharField(), help_text="Delete these from your copies.")

    def get_download(self, release: Release) -> str | None:
        address: str = self.context["request"].build_absolute_uri(reverse("release_file", args=[release.pk]))
        return address if release.state == Release.State.PUBLISHED else None


class ReleasesSerializer(Serializer):
    releases = ReleaseSerializer(many=True)


@extend_schema(operation_id="read_releases", responses={200: ReleasesSerializer, **documented(401)})
@api_view(["GET"])
def releases(request: Request) -> Response:
    """Every release that has been published, the newest first."""
    return Response(ReleasesSerializer({"releases": Release.listed()}, context={"request": request}).data)
