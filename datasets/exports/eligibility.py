"""Which questions may be in a dataset."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet

from arena.models import Answer, Clearance, Match, Question, Round
from arena.threads import earlier_turns
from datasets.models import Omission, PrivacyCheck


def cleared() -> QuerySet[Question]:
    """The questions that are done, public, consented to and clear, with every answer clear. Threads are not checked.

    Only the question that a round was run for can offer it, or anyone could overrule its asker by asking it again.
    """
    answers = Answer.objects.filter(round=OuterRef("round"), state=Answer.State.ANSWERED)
    return Question.originals().filter(
        ~Exists(answers.exclude(clearance=Clearance.CLEAR)),
        ~Exists(Omission.objects.filter(round=OuterRef("round"))),
        visibility=Question.Visibility.PUBLIC,
        dataset_consent=True,
        round__state=Round.State.DONE,
        round__clearance=Clearance.CLEAR,
        round__on_leaderboards=True,
    )


def privacy_checked() -> Q:
    """Match questions whose round was recorded elsewhere, or passed its check with no expert's decision since."""
    decided_since = Match.objects.filter(round=OuterRef("round"), case__decided_at__gt=OuterRef("approved_at"))
    passed = PrivacyCheck.objects.filter(
        ~Exists(decided_since), round=OuterRef("round"), state__in=PrivacyCheck.APPROVED
    )
    return Q(round__recorded_elsewhere=True) | Q(Exists(passed))


def exportable(rounds: Iterable[int], *conditions: Q) -> list[Question]:
    """The questions of these rounds that are cleared, as is every earlier turn that they carry."""
    named = cleared().filter(*conditions, round__in=list(rounds))
    questions = list(named.select_related("round__arena", "round__ranking").order_by("pk"))
    carried = {question.pk: {earlier.pk for earlier, _ in earlier_turns(question)} for question in questions}
    allowed = set(cleared().filter(pk__in=set().union(*carried.values())).values_list("pk", flat=True))
    return [question for question in questions if carried[question.pk] <= allowed]
