"""What moderators do with a release."""

from django.db import transaction
from django.utils import timezone

from arena.models import Round
from datasets.models import Item, Omission, PrivacyCheck, Release
from datasets.releases import drafts, jobs, moderation, withdrawals
from opensolve.accounts.models import User
from opensolve.errors import Conflict
from opensolve.text.reasons import check_reason

State = Release.State


def keep(item: Item, moderator: User, *, warned: bool) -> None:
    """`warned` says whether they were shown a finding of the moderating model's."""
    as_seen = Item.objects.filter(pk=item.pk) if warned else Item.objects.filter(pk=item.pk, model_finding="")
    if not as_seen.update(kept=True, reviewed_by=moderator):
        raise Conflict("The moderating model has added a finding since you opened this. Look again.")


@transaction.atomic
def omit(item: Item, moderator: User, reason: str) -> None:
    omit_round(item.round_id, moderator, reason)
    Item.objects.filter(pk=item.pk).update(kept=False, reviewed_by=moderator)


@transaction.atomic
def omit_round(round_id: int, moderator: User, reason: str) -> None:
    """Omit a round and its follow-ups from every release and export."""
    round = Round.lock(round_id)
    Omission.objects.get_or_create(round=round, defaults={"moderator": moderator, "reason": check_reason(reason)})
    withdrawals.round_changed(round.pk)


@transaction.atomic
def publish(release_id: int, moderator: User) -> None:
    release = _in_state(release_id, State.REVIEW)
    if release.to_review.exists():
        raise Conflict("Review the sample and everything that is flagged first.")
    if not release.included.exists():
        raise Conflict("The draft holds no round.")
    approved = PrivacyCheck.objects.filter(approved_at__isnull=False).values("round")
    if unchecked := release.included.filter(round__recorded_elsewhere=False).exclude(round__in=approved).count():
        raise Conflict(f"Rounds in it that have not passed their privacy check: {unchecked:,}. See Privacy checks.")
    release.published_by = moderator
    jobs.request_build(release)


@transaction.atomic
def check_again(release_id: int, moderator: User) -> None:
    """Retry the items that the moderating model could not check, as after an outage or at a spending cap."""
    release = _in_state(release_id, State.REVIEW)
    moderation.begin(release, release.included.filter(model_check=Item.Check.FAILED, kept=False))


@transaction.atomic
def draft_again(release_id: int, moderator: User) -> None:
    """Draft the release afresh, to include rounds cleared since then while keeping its sample random."""
    release = _in_state(release_id, State.REVIEW)
    release.items.all().delete()
    release.state, release.created_at = State.DRAFTING, timezone.now()
    release.save()
    drafts.begin(release)


@transaction.atomic
def try_again(release_id: int, moderator: User) -> None:
    """Draft or build the release again, after a fault or when its file has been lost."""
    release = _in_state(release_id, State.DRAFTING, State.BUILDING, State.PUBLISHED, State.CLOSED)
    if release.state == State.DRAFTING:
        Release.objects.filter(pk=release.pk).update(fault="")
        drafts.begin(release)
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
    release.included.update(state=Item.State.DROPPED, **withdrawals.ERASED)
    jobs.request_build(release)


def _in_state(release_id: int, *states: State) -> Release:
    release = Release.lock(release_id)
    if release.state not in states:
        raise Conflict(f"That cannot be done now. The release's state is: {release.get_state_display().lower()}.")
    return release
