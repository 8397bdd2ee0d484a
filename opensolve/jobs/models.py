from datetime import timedelta

from django.db import models
from django.utils import timezone

LEASE = timedelta(seconds=15)


class Job(models.Model):
    """A unit of work that is still to be done. Its row goes when it is finished."""

    class State(models.TextChoices):
        WAITING = "waiting"
        QUEUED = "queued", "Sent to the workers"
        RUNNING = "running"

    task = models.CharField(max_length=100)
    target = models.BigIntegerField(help_text="The id of the row that the task works on.")
    group = models.CharField(max_length=50, blank=True, db_index=True, help_text="Jobs that are called off together.")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    run_after = models.DateTimeField(default=timezone.now)

    # A job leaves the waiting state by taking one of its lane's slots, which is how concurrency is limited.
    lane = models.CharField(max_length=50)
    lane_slots = models.PositiveIntegerField()
    slot = models.PositiveIntegerField(null=True)

    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)
    attempts = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["lane", "slot"], name="one_job_per_slot")]
        indexes = [models.Index(fields=["lane", "state", "id"], name="job_next_in_lane")]

    def __str__(self) -> str:
        return f"{self.task}({self.target})"


class Heartbeat(models.Model):
    """The last sign of life from a worker process."""

    worker = models.CharField(max_length=300, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.worker


def worker_is_alive() -> bool:
    return Heartbeat.objects.filter(seen_at__gt=timezone.now() - LEASE).exists()
