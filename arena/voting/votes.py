"""Cast, change and take back a vote."""

from collections.abc import Sequence

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from arena import visibility
from arena.leaderboards.refit import request_refit
from arena.models import Answer, Ban, Match, Question, Round, Vote
from arena.rounds.blind import answer_labelled
from arena.rounds.reveal import has_revealed
from judging.verdicts import Choice
from opensolve.accounts import rates
from opensolve.accounts.models import User
from opensolve.errors import Conflict, Forbidden, Refusal

VOTABLE = (Round.State.JUDGING, Round.State.DONE)


def check_votable(round: Round) -> None:
    if round.state not in VOTABLE:
        raise Conflict(_("Voting opens once every answer is in, and a round that was cancelled has none."))
    if round.asks_identity:
        raise Conflict(_("The question asks the models about themselves, so their answers cannot be judged blind."))


def answers_of(user: User) -> QuerySet[Answer]:
    return Answer.objects.filter(Q(version__agent__owner=user) | Q(version__model__owner=user))


def has_an_agent_in(round: Round, user: User) -> bool:
    return answers_of(user).filter(round=round).exists()


def exclusion(question: Question, user: User) -> Vote.Exclusion | None:
    """Say why this person's vote would not count now, if it would not."""
    if has_revealed(question, user):
        return Vote.Exclusion.REVEALED
    return Vote.Exclusion.OWN_AGENT if has_an_agent_in(question.round, user) else None


@transaction.atomic
def cast_vote(
    question: Question, user: User, *, first: str, second: str, choice: str, tags: Sequence[str] = (), address: str = ""
) -> Vote:
    """A person has one vote on a match. A later one replaces it, unless they have revealed in between.

    `first` and `second` are labels, in the order shown. The vote that is returned says whether this one counted.
    """
    visibility.check_readable(question, user)
    if choice not in list(Choice):
        raise Refusal(_("Choose A, B, a tie or both bad."))
    if not set(tags) <= set(Vote.Tag.values):
        raise Refusal(_("The tags must be among: %(tags)s.") % {"tags": ", ".join(Vote.Tag.values)})
    locked = User.objects.select_for_update(no_key=True).filter(pk=user.pk)  # so that a ban cannot miss this vote
    if not locked.exists() or Ban.objects.filter(user=user).exists():
        raise Forbidden(_("This account is suspended."))
    round = Round.lock(question.round_id)  # which a reveal also takes
    check_votable(round)
    a, b = answer_labelled(round, first), answer_labelled(round, second)
    if a == b or any(visibility.withheld(answer.clearance, own=question.run_for(user)) for answer in (a, b)):
        raise Refusal(_("Choose two different answers that you can read."))
    rates.spend(user, "votes", per_hour=settings.VOTES_PER_HOUR, address=address)
    vote = Vote(round=round, match=Match.between(round, a.pk, b.pk), user=user, first=a, second=b, choice=choice)
    vote.tags, vote.excluded = sorted(set(tags)), exclusion(question, user) or ""
    vote.public = question.visibility == Question.Visibility.PUBLIC
    earlier = Vote.objects.filter(match=vote.match, user=user)
    if not (vote.excluded and earlier.filter(excluded="").exists()):
        earlier.delete()
        vote.save()
    if not vote.excluded:
        request_refit()
    return vote


@transaction.atomic
def take_back(question: Question, user: User, *, first: str, second: str) -> None:
    round = Round.lock(question.round_id)
    pair = [answer_labelled(round, label) for label in (first, second)]
    vote = Vote.objects.filter(round=round, user=user, first__in=pair, second__in=pair).first()
    if vote is None:
        return
    if not vote.excluded:
        if has_revealed(question, user):
            raise Conflict(_("You have seen the names since, so this vote can no longer be taken back."))
        request_refit()
    vote.delete()
