"""What moderators can do. Each decision is logged, and each can be reversed."""

from django.db import transaction
from django.db.models import Q

from arena.leaderboards.refit import request_refit
from arena.models import Ban, Clearance, Concern, ModerationEntry, Question, Round, Vote
from arena.moderation import checking
from arena.questions.threads import with_follow_ups
from judging.cases.deciding import withdraw
from judging.models import Case
from opensolve.accounts.models import User
from opensolve.errors import Conflict, Forbidden
from opensolve.reasons import check_reason, optional_reason

Action = ModerationEntry.Action


@transaction.atomic
def allow(concern: Concern, moderator: User, reason: str = "") -> None:
    """Show text that was held or hidden."""
    _set(concern, Clearance.CLEAR)
    _log(concern, moderator, Action.ALLOW, reason)


@transaction.atomic
def dismiss(concern: Concern, moderator: User, reason: str = "") -> None:
    """Close a report or a suspicion, and change nothing else."""
    item = item_of(concern)
    if item and checking.locked(item)[1].clearance in (Clearance.HELD, Clearance.CHECKING):
        raise Conflict("This text is waiting for a decision. Show it or hide it.")
    (checking.concerns_about(item) if item else Concern.objects.filter(pk=concern.pk)).update(open=False)
    _log(concern, moderator, Action.DISMISS, reason)


@transaction.atomic
def hide(concern: Concern, moderator: User, reason: str) -> None:
    """Follow-ups that carry the text are held, since their answers could repeat it."""
    _log(concern, moderator, Action.HIDE, check_reason(reason))
    round, answer = _set(concern, Clearance.HIDDEN), concern.answer
    matches = round.matches.filter(Q(a=answer) | Q(b=answer)) if answer else round.matches.all()
    withdraw(Case.objects.filter(pk__in=matches.values("case"), state__in=Case.UNDECIDED))
    carrying = Question.objects.filter(Q(parent_answer=answer) if answer else Q(parent__round=round))
    for follow_up in with_follow_ups(carrying):
        later = Round.lock(follow_up.round_id)
        if later.clearance in (Clearance.CLEAR, Clearance.CHECKING) and not later.private:
            checking.hold(later, later, Concern.Kind.SCREENED, checking.FOLLOWS_WITHHELD_TEXT)


@transaction.atomic
def check_again(concern: Concern) -> bool:
    """Hand text that could not be checked back to the moderating model, as after an outage."""
    model, item = checking.moderating_model(), item_of(concern)
    if not (model and item and concern.kind == Concern.Kind.UNCHECKED and question_of(concern)):
        return False
    round, item = checking.locked(item)
    if not Concern.objects.filter(pk=concern.pk, open=True).update(open=False):
        return False
    round.moderating_model = model
    round.save(update_fields=["moderating_model"])
    checking.ask_the_model(round, item, model)
    return True


@transaction.atomic
def ban(user: User, moderator: User, reason: str) -> Ban:
    """They can no longer sign in or use a key, and the community's results are as if they had never voted."""
    reason = check_reason(reason)
    User.objects.filter(pk=user.pk).update(is_active=False)  # also the lock that a vote of theirs waits for
    check_bannable(user)
    user.votes.filter(excluded="").update(excluded=Vote.Exclusion.BANNED)
    Concern.objects.filter(person=user).update(open=False)
    ModerationEntry.objects.create(person=user, moderator=moderator, action=Action.BAN, reason=reason)
    request_refit()
    return Ban.objects.create(user=user, reason=reason)


def check_bannable(user: User) -> None:
    if user.is_staff:
        raise Forbidden("A moderator or an administrator cannot be banned. Take their role away first.")
    if Ban.objects.filter(user=user).exists():
        raise Conflict(f"{user} is already banned.")


@transaction.atomic
def lift_ban(user: User, moderator: User) -> None:
    User.objects.filter(pk=user.pk).update(is_active=True)
    Ban.objects.filter(user=user).delete()
    user.votes.filter(excluded=Vote.Exclusion.BANNED).update(excluded="")
    ModerationEntry.objects.create(person=user, moderator=moderator, action=Action.UNBAN)
    request_refit()


def item_of(concern: Concern) -> checking.Screened | None:
    return concern.answer or concern.round


def question_of(concern: Concern) -> Question | None:
    """The earliest that moderators may read."""
    return Question.not_private().filter(round=concern.round_id).order_by("pk").first()


def person_behind(concern: Concern) -> User | None:
    question = question_of(concern)
    return question.asker if question else concern.person


def reason_for_hiding(round: Round) -> str:
    entries = ModerationEntry.objects.filter(round=round, answer=None, action=Action.HIDE)
    return entries.order_by("pk").values_list("reason", flat=True).last() or ""


def _set(concern: Concern, clearance: Clearance) -> Round:
    item, question = item_of(concern), question_of(concern)
    if item is None or question is None:
        raise Conflict("There is no text to show or hide. Its asker may have deleted it, or made it private.")
    round, item = checking.locked(item)
    checking.set_clearance(round, item, clearance)
    checking.concerns_about(item).update(open=False)
    if item is round:
        round.hidden_text = question.fingerprint if clearance == Clearance.HIDDEN else ""
        round.save(update_fields=["hidden_text"])
    return round


def _log(concern: Concern, moderator: User, action: Action, reason: str) -> None:
    subject = {"round": concern.round, "answer": concern.answer, "person": concern.person}
    ModerationEntry.objects.create(moderator=moderator, action=action, reason=optional_reason(reason), **subject)
