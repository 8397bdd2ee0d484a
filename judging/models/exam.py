from django.db import models

from judging.models.version import JudgeVersion


class ExamPair(models.Model):
    """A question with one right answer and one wrong one."""

    BUILT_IN = "built-in, model-written"

    fingerprint = models.CharField(max_length=64, unique=True, editable=False)
    source = models.CharField(max_length=100, editable=False)
    active = models.BooleanField(default=True, help_text="Whether new exams include it.")
    traits = models.JSONField(default=list, editable=False)
    question = models.TextField()
    right = models.TextField()
    wrong = models.TextField()

    def __str__(self) -> str:
        return self.question[:80]


class Exam(models.Model):
    class State(models.TextChoices):
        RUNNING = "running"
        PASSED = "passed"
        FAILED = "failed"
        INCOMPLETE = "incomplete"  # too many calls failed, or it was cancelled, so it says nothing about the judge

    judge = models.ForeignKey(JudgeVersion, models.PROTECT, related_name="exams")
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    score = models.FloatField(null=True, help_text="The share of pairs that it got right.")
    parts = models.JSONField(default=list, help_text="The score and the baseline's, overall and for each kind of pair.")
    created_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["judge"], condition=models.Q(state="running"), name="one_exam_at_a_time")
        ]

    def __str__(self) -> str:
        return f"Exam {self.pk} of {self.judge}"

    @property
    def group(self) -> str:
        return f"exam-{self.pk}"

    @classmethod
    def results(cls) -> dict[int, "Exam"]:
        """The latest passed or failed exam of each judge version."""
        marked = cls.objects.filter(state__in=[cls.State.PASSED, cls.State.FAILED]).order_by("pk")
        return {exam.judge_id: exam for exam in marked}


class ExamBallot(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"
        PENDING = "pending"
        ENDED = "ended"

    exam = models.ForeignKey(Exam, models.CASCADE, related_name="ballots")
    pair = models.ForeignKey(ExamPair, models.PROTECT, related_name="+")
    right_first = models.BooleanField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    cause = models.CharField(max_length=20, blank=True)
    score = models.FloatField(null=True, help_text="The share of the win that goes to the answer shown first.")
    reason = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Exam ballot {self.pk}"
