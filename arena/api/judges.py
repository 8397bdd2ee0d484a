from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from judging.scorecards import profiles
from opensolve.web.problems import documented
from opensolve.web.serializers import Serializer


class FigureSerializer(Serializer):
    value = s.FloatField()
    low = s.FloatField()
    high = s.FloatField()
    count = s.IntegerField()


class ScorecardSerializer(Serializer):
    id = s.IntegerField(source="judge.pk")
    judge = s.CharField(source="judge.model.name")
    judge_version = s.IntegerField(source="judge.number")
    lab = s.CharField(source="judge.lab")
    seat = s.CharField(help_text="jury, screening, unseated, former or imported.")
    weight = s.FloatField(source="card.weight")
    flags = s.ListField(source="card.flags", child=s.CharField())
    exam = s.CharField(source="exam_result", help_text="passed, failed or not_examined.")
    exam_score = s.FloatField(source="exam.score", allow_null=True)
    figures = s.DictField(
        source="card.figures",
        child=FigureSerializer(),
        help_text=f"Those of {', '.join(profiles.FIGURES)}, cost and seconds for which there is evidence.",
    )
    baseline = s.DictField(source="card.baseline", child=FigureSerializer(), help_text="For picking the longer answer.")


class JudgesSerializer(Serializer):
    judges = ScorecardSerializer(many=True)


@extend_schema(operation_id="read_judges", responses={200: JudgesSerializer, **documented(401)})
@api_view(["GET"])
def judges(request: Request) -> Response:
    """Every judge version's scorecard, the sitting jury first."""
    return Response(JudgesSerializer({"judges": profiles.everyone()}).data)
