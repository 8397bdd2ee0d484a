"""Cast, change and take back a vote, and rank a round by its votes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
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
from opensolve.ranking import Votes, fit_leaderboard
from opensolve.ranking.leaderboard import Standing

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


@dataclass(frozen=True)
class Line:
    answer: Answer
    standing: Standing
    tags: list[tuple[Vote.Tag, int]]  # given with the votes that it won, the commonest first


@dataclass(frozen=True)
class Community:
    votes: int
    voters: int
    ranking: list[Line]  # group by group, best first
    compared: int  # votes that preferred an answer, on a pair that the jury's scores put in order
    agreed: int

    @property
    def in_groups(self) -> bool:
        return len({line.standing.group for line in self.ranking}) > 1


def community_of(round: Round, answers: dict[int, Answer], jury_scores: dict[int, float]) -> Community:
    votes = list(round.votes.filter(excluded=""))
    if not votes:
        return Community(0, 0, [], 0, 0)
    position = {pk: index for index, pk in enumerate(answers)}
    fit = fit_leaderboard(
        Votes(
            models=[str(pk) for pk in answers],
            model_a=np.array([position[vote.first_id] for vote in votes]),
            model_b=np.array([position[vote.second_id] for vote in votes]),
            score=np.array([vote.score for vote in votes]),
        )
    )
    tags: dict[int, Counter[Vote.Tag]] = {pk: Counter() for pk in answers}
    agreed = []
    for vote in votes:
        if vote.choice in (Choice.A, Choice.B):
            won, lost = (vote.first_id, vote.second_id) if vote.choice == Choice.A else (vote.second_id, vote.first_id)
            tags[won].update(map(Vote.Tag, vote.tags))
            if {won, lost} <= jury_scores.keys() and jury_scores[won] != jury_scores[lost]:
                agreed.append(jury_scores[won] > jury_scores[lost])
    ranking = [Line(answers[int(line.model)], line, tags[int(line.model)].most_common()) for line in fit.standings]
    return Community(len(votes), len({vote.user_id for vote in votes}), ranking, len(agreed), sum(agreed))
