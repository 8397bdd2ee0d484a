"""Fit a round's ballots, and name its outcome."""

from collections.abc import Iterable
from dataclasses import asdict

from arena.models import Answer, Ballot, Outcome, Place, Ranking, Round
from judging.verdicts import Choice
from opensolve.ranking import round as maths

WINNER_FROM_P_BEST = 0.75


def verdicts_of(ballots: Iterable[Ballot]) -> list[maths.Verdict]:
    return [
        maths.Verdict(ballot.judge_id, ballot.first_id, ballot.second_id, ballot.score, ballot.weight)
        for ballot in ballots
        if ballot.counts and ballot.score is not None
    ]


def rank(round: Round) -> None:
    """Store a new ranking and point the round at it. The caller holds the round's lock, and saves it."""
    prior = dict(round.answers.filter(state=Answer.State.ANSWERED, screened_out=False).values_list("pk", "prior"))
    ballots = [ballot for ballot in round.ballots.defer("reason") if ballot.counts and not ballot.screens]
    rankable = round.state == Round.State.DONE and ballots
    places = maths.rank_answers(list(prior), verdicts_of(ballots), prior) if rankable else []
    round.ranking = Ranking.objects.create(round=round, method=maths.METHOD, outcome=_outcome(places, ballots))
    for figures in map(asdict, places):
        Place.objects.create(ranking=round.ranking, answer_id=figures.pop("answer"), **figures)


def _outcome(places: list[maths.Place], ballots: list[Ballot]) -> Outcome:
    if not places:
        return Outcome.UNRANKED
    leader = places[0]
    choices = [ballot.choice for ballot in ballots if leader.answer in (ballot.first_id, ballot.second_id)]
    if 2 * choices.count(Choice.BOTH_BAD) > len(choices):
        return Outcome.ALL_WEAK
    return Outcome.WINNER if leader.p_best >= WINNER_FROM_P_BEST else Outcome.TOO_CLOSE
