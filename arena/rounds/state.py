"""A round's changes of state: queued, answering, judging, then done, failed or cancelled."""

import logging
import threading
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.external import assignments
from agents.models import Assignment
from arena.leaderboards.refit import request_refit
from arena.models import Answer, Ballot, Round
from arena.oversight import meta_reviews, referrals
from arena.pages import pushes
from arena.questions import notices
from arena.rounds import digests, results, schedule
from arena.signals import round_done
from opensolve.errors import Conflict
from opensolve.jobs.queue import call_off, enqueue
from opensolve.providers.errors import Cause

logger = logging.getLogger(__name__)

# Calls end at the deadline by themselves, with a record. The deadline's job comes just after, for any that did not.
GRACE = timedelta(seconds=1)


@transaction.atomic
def begin(round_id: int) -> Round:
    """Start the clock when the first agent starts, so that time spent in the queue is not held against anyone."""
    round = Round.lock(round_id)
    if round.state == Round.State.QUEUED:
        timeouts = round.answers.values_list("version__model__timeout", flat=True)
        _enter(round, Round.State.ANSWERING, max(settings.ANSWER_SECONDS, *(seconds or 0 for seconds in timeouts)))
        _save(round)
    return round


def advance(round: Round) -> None:
    """Take every step that the round's answers and ballots now allow. The caller holds the round's lock."""
    states = set(round.answers.values_list("state", flat=True))
    answering = Answer.State.PENDING in states
    before_judging = round.state != Round.State.JUDGING
    if before_judging and not answering:
        _enter(round, Round.State.JUDGING, settings.JUDGING_SECONDS)
        pushes.all_cards(round)
    if round.screening and not answering:
        round.screening = not schedule.screening_is_over(round)
    judging = not before_judging and _has_pending_ballots(round)
    if not round.screening and not judging:
        schedule.schedule_ballots(round)
    if answering or judging or _has_pending_ballots(round):
        _save(round)
    else:
        _end(round, Round.State.DONE if Answer.State.ANSWERED in states else Round.State.FAILED)


@transaction.atomic
def enforce_deadline(round_id: int, stop: threading.Event) -> None:
    round = Round.lock(round_id)
    if not round.live or round.due is None or timezone.now() < round.due:
        return
    if round.state == Round.State.ANSWERING:
        _drop_pending_answers(round, Cause.TIMEOUT)
        advance(round)
    else:
        _drop_pending_ballots(round, Cause.TIMEOUT)
        round.limit_reached = Round.Limit.TIME
        _end(round, Round.State.DONE)


@transaction.atomic
def cancel(round_id: int) -> None:
    """Stop the calls in flight. What has arrived is kept, unranked."""
    round = Round.lock(round_id)
    if round.state == Round.State.CANCELLED:
        return
    if not round.live:
        raise Conflict(_("The round has already ended."))
    _drop_pending_answers(round, Cause.INTERRUPTED)
    _drop_pending_ballots(round, Cause.INTERRUPTED)
    pushes.all_cards(round)
    _end(round, Round.State.CANCELLED)


def _enter(round: Round, state: Round.State, seconds: float) -> None:
    round.state, round.due = state, timezone.now() + timedelta(seconds=seconds)
    enqueue("arena.deadline", [round.pk], group=round.group, run_after=round.due + GRACE)
    _log_state(round)


def _end(round: Round, state: Round.State) -> None:
    round.state, round.due, round.ended_at = state, None, timezone.now()
    _log_state(round)
    ballots = results.rank(round)
    _save(round)  # first, so that viewers are told before the jobs below are sent
    call_off(round.group)
    if state == Round.State.DONE and not round.is_practice:
        request_refit()
        referrals.refer_round(round, ballots)
        digests.plan(round)
        meta_reviews.plan(round, ballots)
        round_done.send(Round, round_id=round.pk)
    if state != Round.State.CANCELLED and not round.is_practice:
        notices.announce(round)


def _log_state(round: Round) -> None:
    age = timezone.now() - round.created_at
    facts = {"round": round.pk, "state": round.state, "seconds": age // timedelta(milliseconds=1) / 1000}
    transaction.on_commit(lambda: logger.info("A round changed state", extra={"facts": facts}))


def _save(round: Round) -> None:
    round.revision += 1
    round.save()
    pushes.progress(round)


def _has_pending_ballots(round: Round) -> bool:
    return round.ballots.filter(state=Ballot.State.PENDING).exists()


def _drop_pending_answers(round: Round, cause: Cause) -> None:
    assignments.withdraw(Assignment.objects.filter(group=round.group), cause)
    round.answers.filter(state=Answer.State.PENDING).update(state=Answer.State.FAILED, cause=cause, blind_text="")


def _drop_pending_ballots(round: Round, cause: Cause) -> None:
    pending = round.ballots.filter(state=Ballot.State.PENDING)
    pending.update(state=Ballot.State.FAILED, cause=cause, ended_at=timezone.now())
