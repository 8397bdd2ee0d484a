"""Tell an asker that their round has ended: on the site, and by email if they asked for that."""

from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import translation
from django.utils.translation import gettext as _

from arena.models import Question, Round
from arena.models.question import Viewer
from opensolve.accounts.mail import deliver, verified_address
from opensolve.jobs.queue import MAIL, enqueue


def announce(round: Round, **signal: object) -> None:
    if round.state == Round.State.CANCELLED or not round.notifies_asker:
        return
    asked = round.questions.filter(asker__isnull=False)
    asked.update(unseen=True)
    if owed := list(asked.exclude(mail_language="").values_list("pk", flat=True)):
        enqueue("arena.mail", owed, lane=MAIL)


def can_mail(viewer: Viewer) -> bool:
    return bool(settings.SENDS_EMAIL and viewer.is_authenticated and verified_address(viewer))


def mail(question_id: int) -> None:
    """It holds only the link, since mail is no place for a private question."""
    owed = Question.objects.filter(pk=question_id).exclude(mail_language="")
    question = owed.first()
    if question and question.asker and (address := verified_address(question.asker)):
        with translation.override(question.mail_language):
            link = settings.SITE_URL + question.get_absolute_url()
            deliver(EmailMessage(_("Your OpenSolve round has ended"), _("See the answers at %s") % link, to=[address]))
    owed.update(mail_language="")
