"""Fit a round's ballots, and name its outcome."""

from dataclasses import asdict

from django.db.models import Q

from arena.models import Answer, Ballot, Outcome, Place, Ranking, Round
from arena.rounds.weighing import weigh
from judging.verdicts import Choice
from opensolve.ranking import round as maths

WINNER_FROM_P_BEST = 0.75


def rank(round: Round) -> list[Ballot]:
    """Point the round at a new ranking, and give the ballots in it. The caller holds the round's lock, and saves it."""
    prior = dict(round.answers.filter(state=Answer.State.ANSWERED, screened_out=False).values_list("pk", "prior"))
    ballots = [ballot for ballot in round.ballots.defer(*Ballot.DETAILS) if ballot.counts and not ballot.screens]
    weights = weigh(round, ballots)
    rankable = round.state == Round.State.DONE and ballots
    places = maths.rank_answers(list(prior), weights.verdicts(ballots), prior) if rankable else []
    round.ranking = Ranking.objects.create(
        round=round,
        method=maths.METHOD,
        outcome=_outcome(places, ballots),
        weighting=weights.weighting,
        judges={str(pk): {"weight": weight, "flags": weights.flags[pk]} for pk, weight in weights.judges.items()},
        ballots={str(ballot.pk): weights.of(ballot) for ballot in ballots},
    )
    Place.objects.bulk_create(
        Place(ranking=round.ranking, answer_id=figures.pop("answer"), **figures) for figures in map(asdict, places)
    )
    if round.ranking.outcome == Outcome.WINNER:
        round.predictions.update(right=Q(answer=places[0].answer), chance=1 / round.answers.count())
    else:
        round.predictions.update(right=None)
    return ballots


def _outcome(places: list[maths.Place], ballots: list[Ballot]) -> Outcome:
    if not places:
        return Outcome.UNRANKED
    leader = places[0]
    choices = [ballot.choice for ballot in ballots if leader.answer in (ballot.first_id, ballot.second_id)]
    if 2 * choices.count(Choice.BOTH_BAD) > len(choices):
        return Outcome.ALL_WEAK
    return Outcome.WINNER if leader.p_best >= WINNER_FROM_P_BEST else Outcome.TOO_CLOSE
