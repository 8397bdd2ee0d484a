"""What moderators do with a release."""

from django.db import transaction

from arena.models import Round
from datasets.models import Item, Omission, Release
from datasets.releases import checking, jobs, withdrawing
from opensolve.accounts.models import User
from opensolve.errors import Conflict
from opensolve.reasons import check_reason

State = Release.State


def keep(item: Item, moderator: User, *, warned: bool) -> None:
    """`warned` says whether they were shown a finding of the moderating model's."""
    as_seen = Item.objects.filter(pk=item.pk) if warned else Item.objects.filter(pk=item.pk, model_finding="")
    if not as_seen.update(kept=True, reviewed_by=moderator):
        raise Conflict("The moderating model has added a finding since you opened this. Look again.")


@transaction.atomic
def omit(item: Item, moderator: User, reason: str) -> None:
    """From every release and export, along with its follow-ups."""
    round = Round.lock(item.round_id)
    Omission.objects.get_or_create(round=round, defaults={"moderator": moderator, "reason": check_reason(reason)})
    withdrawing.round_changed(round.pk)
    Item.objects.filter(pk=item.pk).update(kept=False, reviewed_by=moderator)


@transaction.atomic
def publish(release_id: int, moderator: User) -> None:
    release = _in_state(release_id, State.REVIEW)
    if release.to_review.exists():
        raise Conflict("Review the sample and everything that is flagged first.")
    if not release.included.exists():
        raise Conflict("The draft holds no round.")
    release.published_by = moderator
    jobs.request_build(release)


@transaction.atomic
def check_again(release_id: int, moderator: User) -> None:
    """What the moderating model could not check, as after an outage or at a spending cap."""
    release = _in_state(release_id, State.REVIEW)
    checking.begin(release, release.included.filter(model_check=Item.Check.FAILED, kept=False))


@transaction.atomic
def try_again(release_id: int, moderator: User) -> None:
    """After a fault, or when its file has been lost."""
    release = _in_state(release_id, State.DRAFTING, State.BUILDING, State.PUBLISHED, State.CLOSED)
    if release.state == State.DRAFTING:
        Release.objects.filter(pk=release.pk).update(fault="")
        jobs.request_draft(release)
    else:
        jobs.request_build(release)


@transaction.atomic
def close(release_id: int, moderator: User) -> None:
    """A draft is deleted. One that was published keeps its page and its withdrawn ids, and loses its data for good."""
    release = Release.lock(release_id)
    if not release.revision:
        release.delete()
        return
    release.state, release.keeps_leaderboard = State.CLOSED, False
    release.included.update(state=Item.State.DROPPED, **withdrawing.ERASED)
    jobs.request_build(release)


def _in_state(release_id: int, *states: State) -> Release:
    release = Release.lock(release_id)
    if release.state not in states:
        raise Conflict(f"That cannot be done now. The release's state is: {release.get_state_display().lower()}.")
    return release
