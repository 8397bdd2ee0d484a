"""Which questions may be in a dataset."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, QuerySet

from arena.models import Answer, Clearance, Question, Round
from arena.questions.threads import earlier_turns
from datasets.models import Omission


def cleared() -> QuerySet[Question]:
    """Done, public, consented to and screened, with all their answers. Their threads are not looked at."""
    answers = Answer.objects.filter(round=OuterRef("round"), state=Answer.State.ANSWERED)
    return _offered().filter(
        ~Exists(answers.exclude(clearance=Clearance.CLEAR)),
        ~Exists(Omission.objects.filter(round=OuterRef("round"))),
        round__state=Round.State.DONE,
        round__clearance=Clearance.CLEAR,
        round__practice=None,
    )


def one_for_each_round() -> QuerySet[Question]:
    """Of the questions that share a round, the earliest that is offered stands for it."""
    return cleared().filter(~Exists(_offered().filter(round=OuterRef("round"), pk__lt=OuterRef("pk"))))


def exportable(*, ids: Iterable[int] = (), slugs: Iterable[str] = ()) -> list[Question]:
    """Those of these that are cleared, as is every earlier turn that they carry."""
    named = cleared().filter(pk__in=ids) if ids else cleared().filter(slug__in=slugs)
    questions = list(named.select_related("round__arena", "round__ranking").order_by("pk"))
    carried = {question.pk: {earlier.pk for earlier, _ in earlier_turns(question)} for question in questions}
    allowed = set(cleared().filter(pk__in=set().union(*carried.values())).values_list("pk", flat=True))
    return [question for question in questions if carried[question.pk] <= allowed]


def _offered() -> QuerySet[Question]:
    return Question.objects.filter(visibility=Question.Visibility.PUBLIC, dataset_consent=True)
