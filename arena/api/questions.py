from typing import cast

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from arena.api.serializers import (
    AskSerializer,
    CorrectionSerializer,
    QuestionLinkSerializer,
    QuestionSerializer,
    RevealSerializer,
)
from arena.models import Question
from arena.rounds import asking, revealing
from opensolve.accounts.models import User
from opensolve.web.problems import documented


@extend_schema(
    operation_id="ask",
    request=AskSerializer,
    responses={
        200: QuestionLinkSerializer,
        201: QuestionLinkSerializer,
        **documented(400, 401, 413, 415, 422, 429, 503),
    },
)
@api_view(["POST"])
def ask(request: Request) -> Response:
    """Ask a question. The reply is 201 for a new round, or 200 when a finished public round is reused."""
    form = AskSerializer(data=request.data)
    form.is_valid(raise_exception=True)
    question = asking.ask(asker=cast(User, request.user), **form.validated_data)
    link = QuestionLinkSerializer(question, context={"request": request})
    return Response(link.data, status=200 if question.reused else 201)


@extend_schema(
    methods=["GET"], operation_id="read_question", responses={200: QuestionSerializer, **documented(401, 404)}
)
@extend_schema(
    methods=["PATCH"],
    operation_id="correct_category",
    description="Correct the category of a round that was run for you.",
    request=CorrectionSerializer,
    responses={200: QuestionSerializer, **documented(400, 401, 403, 404, 413, 415)},
)
@api_view(["GET", "PATCH"])
def question(request: Request, id: str) -> Response:
    """The round's state and its answers, always blind."""
    if request.method == "PATCH":
        form = CorrectionSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        asking.correct_category(_find(request, id), request.user, form.validated_data["category"])
    return Response(QuestionSerializer(_find(request, id), context={"request": request}).data)


@extend_schema(operation_id="reveal", request=None, responses={200: RevealSerializer, **documented(401, 404, 409)})
@api_view(["POST"])
def reveal(request: Request, id: str) -> Response:
    """Names, ranking and ballots of a round that has ended. The reveal is recorded."""
    found = _find(request, id)
    revealing.reveal(found, cast(User, request.user))
    return Response(RevealSerializer(revealing.revealed(found.round)).data)


@extend_schema(
    operation_id="cancel", request=None, responses={200: QuestionLinkSerializer, **documented(401, 403, 404, 409)}
)
@api_view(["POST"])
def cancel(request: Request, id: str) -> Response:
    """Stop your own question's round. The answers that have arrived are kept, unranked."""
    asking.cancel(_find(request, id), request.user)
    return Response(QuestionLinkSerializer(_find(request, id), context={"request": request}).data)


def _find(request: Request, slug: str) -> Question:
    return get_object_or_404(Question.visible_to(request.user), slug=slug)
