from typing import cast

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from arena.models import Concern, Vote
from arena.moderation.reports import report
from arena.questions.access import find
from arena.voting.votes import cast_vote, take_back
from judging.verdicts import Choice
from opensolve.accounts import rates
from opensolve.accounts.models import User
from opensolve.web.problems import documented
from opensolve.web.serializers import Serializer, validated


class PairSerializer(Serializer):
    first = s.CharField(help_text="The label of the answer that was shown first.")
    second = s.CharField()


class VoteSerializer(PairSerializer):
    choice = s.ChoiceField([choice.value for choice in Choice], help_text="A is `first`, and B is `second`.")
    tags = s.ListField(child=s.ChoiceField(Vote.Tag.values), default=list, max_length=len(Vote.Tag))


class CountedSerializer(Serializer):
    counts = s.BooleanField()
    excluded = s.CharField(allow_blank=True, help_text="Why not: revealed or own_agent.")


class ReportSerializer(Serializer):
    label = s.CharField(default="", allow_blank=True, help_text="Leave out to report the question.")  # type: ignore[assignment]
    ground = s.ChoiceField(Concern.Ground.values)
    detail = s.CharField(default="", allow_blank=True)


@extend_schema(
    methods=["POST"],
    operation_id="vote",
    request=VoteSerializer,
    responses={200: CountedSerializer, **documented(400, 401, 403, 404, 409, 413, 415, 429)},
)
@extend_schema(
    methods=["DELETE"],
    operation_id="take_back_vote",
    description="Take back your vote on a pair. One that counts is fixed once you have revealed.",
    parameters=[PairSerializer],
    responses={204: None, **documented(400, 401, 404, 409)},
)
@api_view(["POST", "DELETE"])
def votes(request: Request, id: str) -> Response:
    """Vote on two answers. A later vote on the same pair replaces the earlier one."""
    found, user = find(request, id), cast(User, request.user)
    if request.method == "DELETE":
        take_back(found, user, **validated(PairSerializer, request.query_params))
        return Response(status=204)
    vote = cast_vote(found, user, **validated(VoteSerializer, request.data), address=rates.address_of(request))
    return Response(CountedSerializer({"counts": not vote.excluded, "excluded": vote.excluded}).data)


@extend_schema(
    operation_id="report",
    request=ReportSerializer,
    responses={204: None, **documented(400, 401, 403, 404, 413, 415, 422, 429)},
)
@api_view(["POST"])
def reports(request: Request, id: str) -> Response:
    """Bring a question, or one of its answers, to the moderators."""
    words = validated(ReportSerializer, request.data)
    report(find(request, id), request.user, address=rates.address_of(request), **words)
    return Response(status=204)
