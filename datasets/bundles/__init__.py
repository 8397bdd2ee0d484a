"""Each snapshot's signed bundle: `build` makes it during the refit, and `api` serves it."""

from datasets.models import Bundle


def latest_bundle() -> bytes | None:
    """The zip file behind the present leaderboards, if they have one."""
    bundle = Bundle.objects.order_by("snapshot").last()
    return bytes(bundle.content) if bundle else None
