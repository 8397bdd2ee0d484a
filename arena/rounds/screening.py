"""Let a cheap judge set aside the clearly poor answers before the jury meets."""

import random

from arena.models import Answer, Ballot, Round
from arena.rounds import scheduling
from arena.rounds.weighing import weigh
from judging.jury import current_screener
from judging.models import JudgeVersion
from opensolve.ranking.screen import KEEP_AT_LEAST, clearly_poor, screening_duels

# Leaderboards cannot use a screened round, so this share of rounds, drawn in advance, goes straight to the jury.
UNSCREENED_SHARE = 0.2


def choose_screener(agents: int) -> JudgeVersion | None:
    return current_screener() if agents > KEEP_AT_LEAST and random.random() >= UNSCREENED_SHARE else None


def is_over(round: Round) -> bool:
    """Take the screening's next step, once every answer is in. The caller holds the round's lock, and saves it."""
    assert round.screener
    seated = scheduling.answers_of(round)
    answers = [pk for pk, answer in seated.items() if answer.state == Answer.State.ANSWERED]
    ballots = list(round.ballots.defer(*Ballot.DETAILS))
    if not ballots:
        # At least half of the calls are left for the jury.
        duels = screening_duels(answers, round.screener.pk, round.budget.calls_left // 2)
        recused = scheduling.recusals([round.screener], seated)
        if scheduling.hand_out(round, [d for d in duels if (d.judge, d.pair) not in recused], [round.screener], seated):
            return False
    if any(ballot.state == Ballot.State.PENDING for ballot in ballots):
        return False
    poor = clearly_poor(answers, weigh(round, ballots).verdicts(ballots)) if ballots else []
    round.answers.filter(pk__in=poor).update(screened_out=True)
    return True
