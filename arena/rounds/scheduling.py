"""Describe a round to the scheduler, and turn the duels that it picks into ballots."""

from dataclasses import replace
from typing import Literal, cast

from arena.models import Answer, Ballot, Match, Round
from arena.rounds.results import verdicts_of
from judging.models import JudgeVersion
from opensolve.jobs.queue import enqueue
from opensolve.providers.errors import Cause
from opensolve.ranking.schedule import Duel, RoundState, schedule


def schedule_ballots(round: Round) -> None:
    """Hand the jury the ballots that can be cast now. The caller holds the round's lock."""
    jury = list(round.jury.select_related("model").order_by("pk"))
    if not jury:
        return
    ballots = list(round.ballots.exclude(selection=Ballot.Selection.SCREENING).defer("reason"))
    state = _state(round, jury, ballots)
    duels = schedule(state)
    if not duels and round.state == Round.State.JUDGING and not state.in_flight:
        wanted_more = state.calls_left < 2 and schedule(replace(state, calls_left=2))
        if wanted_more or any(ballot.cause == Cause.CALL_CAP for ballot in ballots):
            round.limit_reached = Round.Limit.CALLS
    hand_out(round, duels, jury)


def hand_out(round: Round, duels: list[Duel], judges: list[JudgeVersion]) -> list[Ballot]:
    created = Ballot.objects.bulk_create(ballot for duel in duels for ballot in _both_orders(round, duel))
    for judge in judges:
        if own := [ballot for ballot in created if ballot.judge_id == judge.pk]:
            hand_to_judge(round, judge, own)
    return created


def hand_to_judge(round: Round, judge: JudgeVersion, ballots: list[Ballot]) -> None:
    enqueue("arena.ballot", [ballot.pk for ballot in ballots], lane=judge.model.lane, group=round.group)


def _state(round: Round, jury: list[JudgeVersion], ballots: list[Ballot]) -> RoundState:
    answers = list(
        round.answers.exclude(state=Answer.State.FAILED).filter(screened_out=False).only("round", "state", "prior")
    )
    ready = {answer.pk for answer in answers if answer.state == Answer.State.ANSWERED}
    in_flight = sum(ballot.state == Ballot.State.PENDING for ballot in ballots)
    # Work in flight may not have reserved its call yet, so each piece is owed one.
    owed = in_flight + len(answers) - len(ready)
    return RoundState(
        mode=cast(Literal["adaptive", "full"], round.mode),
        answers=[answer.pk for answer in answers],
        ready=ready,
        judges=[judge.pk for judge in jury],
        asked=[Duel(b.judge_id, b.first_id, b.second_id, b.wave) for b in ballots if b.first_id < b.second_id],
        verdicts=verdicts_of(ballots),
        in_flight=in_flight,
        calls_left=round.budget.calls_left - owed,
        prior={answer.pk: answer.prior for answer in answers},
    )


def _both_orders(round: Round, duel: Duel) -> list[Ballot]:
    match, _ = Match.objects.get_or_create(round=round, a_id=min(duel.a, duel.b), b_id=max(duel.a, duel.b))
    selection = Ballot.Selection.PLANNED if duel.wave == 1 else Ballot.Selection.ADAPTIVE
    if duel.judge == round.screener_id:
        selection = Ballot.Selection.SCREENING
    shared = {"round": round, "match": match, "judge_id": duel.judge, "wave": duel.wave, "selection": selection}
    return [
        Ballot(first_id=first, second_id=second, **shared) for first, second in ((duel.a, duel.b), (duel.b, duel.a))
    ]
