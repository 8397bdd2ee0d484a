from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import api_view
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from arena.leaderboards.refit import refit_is_due, request_refit
from arena.models import Snapshot
from datasets.models import Bundle
from opensolve.accounts import rates
from opensolve.errors import NotReady
from opensolve.web.downloads import any_accept
from opensolve.web.problems import documented
from opensolve.web.serializers import Serializer, validated

DOWNLOADS_PER_HOUR = 60


class BundleChoiceSerializer(Serializer):
    snapshot = s.IntegerField(
        required=False,
        min_value=1,
        max_value=2**63 - 1,
        help_text="A leaderboard's `snapshot`. Leave out for the latest.",
    )


@extend_schema(
    operation_id="read_leaderboard_bundle",
    parameters=[BundleChoiceSerializer],
    responses={(200, "application/zip"): OpenApiTypes.BINARY, **documented(400, 401, 404, 429, 503)},
)
@api_view(["GET"])
@any_accept
def bundle(request: Request) -> HttpResponse:
    """The signed ballots, weights and exclusions behind every board, from which `opensolve verify` recomputes them."""
    latest = Snapshot.objects.order_by("pk").last()
    wanted = validated(BundleChoiceSerializer, request.query_params).get("snapshot", latest and latest.pk)
    if not latest:
        raise NotFound("There is no leaderboard yet.")
    # By address even with a key, so that it does not use up a person's downloads of their own data.
    rates.spend(None, "downloads", per_hour=DOWNLOADS_PER_HOUR, address=rates.address_of(request._request))
    if found := Bundle.objects.filter(snapshot=wanted).first():
        attachment = 'attachment; filename="leaderboard.zip"'
        return HttpResponse(found.content, content_type="application/zip", headers={"Content-Disposition": attachment})
    if wanted != latest.pk:
        raise NotFound("No bundle is kept for that snapshot. Leave out `snapshot` for the latest.")
    if not refit_is_due():
        request_refit()
    raise NotReady("This leaderboard has no bundle. It is being fitted again with one, so try again in a few minutes.")
