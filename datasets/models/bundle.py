from django.db import models

from arena.models import Snapshot


class Bundle(models.Model):
    """The signed zip file of a snapshot's boards. It is built at fit time, since ballots can be voided later."""

    snapshot = models.OneToOneField(Snapshot, models.CASCADE, related_name="+")
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"Bundle of snapshot {self.snapshot_id}"
