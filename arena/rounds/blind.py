"""All that a viewer who has not revealed may know of a round. Pages, sockets and the API show them only this."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Q
from django.utils.translation import gettext as _

from arena import visibility
from arena.models import Answer, Ballot, Clearance, Round
from opensolve.errors import Refusal
from opensolve.jobs.queue import is_queued
from opensolve.text.screening.malicious import find_malicious
from opensolve.text.untrusted import storable


@dataclass(frozen=True)
class Card:
    label: str
    state: str
    text: str
    flagged: bool
    withheld: str | None
    held: bool  # it is withheld from others, though this viewer can read it

    @property
    def readable(self) -> bool:
        return self.state == Answer.State.ANSWERED and not self.withheld

    @cached_property
    def harmful(self) -> bool:
        return find_malicious(self.text) is not None


@dataclass(frozen=True)
class Progress:
    state: str
    answers: int
    answers_in: int
    ballots: int
    ballots_in: int
    capped: bool
    queued: bool  # all its calls are waiting for models that are busy with other work

    @property
    def live(self) -> bool:
        return self.state in Round.LIVE

    @property
    def answering(self) -> bool:
        return self.state in (Round.State.QUEUED, Round.State.ANSWERING)


def cards(round: Round, *, own: bool, **only: int) -> list[Card]:
    answers = Answer.objects.filter(round=round, **only).only("label", "state", "blind_text", "flagged", "clearance")
    audience = visibility.Audience.of(round, own=own)
    return [_card(answer, audience) for answer in answers]


def progress(round: Round) -> Progress:
    answers = round.answers.aggregate(all=Count("pk"), arrived=Count("pk", filter=Q(state=Answer.State.ANSWERED)))
    ballots = round.ballots.aggregate(all=Count("pk"), arrived=Count("pk", filter=Q(state=Ballot.State.CAST)))
    capped = round.limit_reached == Round.Limit.SPEND
    counts = answers["all"], answers["arrived"], ballots["all"], ballots["arrived"]
    return Progress(round.state, *counts, capped, round.live and is_queued(round.group))


def answer_labelled(round: Round, label: str, *, pending_too: bool = False) -> Answer:
    states = [Answer.State.ANSWERED, *[Answer.State.PENDING] * pending_too]
    answer = round.answers.filter(label__iexact=storable(label).strip()[:20], state__in=states).first()
    if answer is None:
        raise Refusal(_("This round has no answer with that label."))
    return answer


def _card(answer: Answer, audience: visibility.Audience) -> Card:
    shown = audience.live_text if answer.state == Answer.State.PENDING else audience.answer_text
    text, withheld = shown(answer.blind_text, answer.clearance), audience.withheld(answer.clearance)
    return Card(answer.label, answer.state, text, answer.flagged, withheld, answer.clearance == Clearance.HELD)
