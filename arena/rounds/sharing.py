"""What a developer's agent may be sent: only what anyone could read on the site, or its owner's practice question."""

from agents.external import assignments
from agents.models import Agent, Assignment, Call
from arena import threads, visibility
from arena.models import Clearance, ListedWord, Question, Round
from opensolve.providers.errors import Cause


def may_share(question: Question) -> bool:
    """One with personal data is kept from them. Masked, it would not be the question that their rivals answer."""
    if question.visibility != Question.Visibility.PUBLIC or threads.earlier_clearances(question) - {Clearance.CLEAR}:
        return False
    texts = [message.text for message in threads.conversation(question)]
    unmasked = all(visibility.masked(text) == text for text in texts)
    return unmasked and not visibility.pattern_finding(question.text, ListedWord.all_of_them())


def is_public(round: Round) -> bool:
    return Question.answered_by(round).filter(visibility=Question.Visibility.PUBLIC).exists()


def clearance_of(round: Round) -> str:
    """As things stand now, which may not be as they stood when its agents were seated."""
    if not round.on_leaderboards and _asker_owns_the_agents(round):
        return Clearance.CLEAR
    return (round.source or round).clearance if is_public(round) else Clearance.HIDDEN


def take_back(round: Round) -> None:
    """What a program has been sent cannot be recalled, but the site hands it out no more."""
    assignments.withdraw(Assignment.objects.filter(group=round.group), Cause.WITHHELD)
    erase_logs(round)


def erase_logs(round: Round) -> None:
    Call.by_developers().filter(budget=round.budget_id).update(**Call.NO_TEXT)


def _asker_owns_the_agents(round: Round) -> bool:
    """Whether every developer's agent in the round belongs to the person who asked its question."""
    asker = round.questions.values_list("asker", flat=True).first()
    return (
        asker is not None
        and not Agent.of_developers().filter(versions__answers__round=round).exclude(owner=asker).exists()
    )
