"""All that a viewer who has not revealed may know of a round. Pages, sockets and the API show them only this."""

from dataclasses import dataclass

from django.db.models import Count, Q

from arena.models import Answer, Ballot, Round


@dataclass(frozen=True)
class Card:
    label: str
    state: str
    text: str
    flagged: bool


@dataclass(frozen=True)
class Progress:
    state: str
    answers: int
    answers_in: int
    ballots: int
    ballots_in: int

    @property
    def live(self) -> bool:
        return self.state in Round.LIVE

    @property
    def answering(self) -> bool:
        return self.state in (Round.State.QUEUED, Round.State.ANSWERING)


def cards(round_id: int, **only: int) -> list[Card]:
    answers = Answer.objects.filter(round=round_id, **only)
    return [Card(*row) for row in answers.values_list("label", "state", "blind_text", "flagged")]


def progress(round: Round) -> Progress:
    answers = round.answers.aggregate(all=Count("pk"), arrived=Count("pk", filter=Q(state=Answer.State.ANSWERED)))
    ballots = round.ballots.aggregate(all=Count("pk"), arrived=Count("pk", filter=Q(state=Ballot.State.CAST)))
    return Progress(round.state, answers["all"], answers["arrived"], ballots["all"], ballots["arrived"])
