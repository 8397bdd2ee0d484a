"""Find the rounds that an export covers, and read them."""

from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date

from django.db.models import QuerySet

from arena.models import Question
from datasets.exports import eligibility
from datasets.exports.exclusions import excluded_now
from datasets.exports.reader import read_records
from datasets.exports.records import Record

BATCH = 50


@dataclass(frozen=True)
class Selection:
    arena: str = ""
    category: str = ""
    language: str = ""
    since: date | None = None
    until: date | None = None
    split: str = ""

    def questions(self) -> QuerySet[Question]:
        """The selected questions, privacy-checked or not. Language and split are filtered later, as rounds are read."""
        filters = {
            "round__arena__slug": self.arena,
            "round__category": self.category,
            "round__created_at__date__gte": self.since,
            "round__created_at__date__lte": self.until,
        }
        return eligibility.cleared().filter(**{name: value for name, value in filters.items() if value})

    def batches(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Iterator[dict[int, Record]]:
        """Records by their rounds' ids. `progress` is told how many rounds have been read, and of how many.

        Consent and the privacy check are looked at as each batch is read, and no cursor stays open between them.
        """
        chosen = self.questions().filter(eligibility.privacy_checked())
        ids, excluded = array("q", chosen.order_by("pk").values_list("round", flat=True).iterator()), excluded_now()
        progress(0, len(ids))
        for start in range(0, len(ids), BATCH):
            questions = eligibility.exportable(ids[start : start + BATCH], eligibility.privacy_checked())
            records = zip(questions, map(excluded.taken_from, read_records(questions)), strict=True)
            batch = {question.round_id: record for question, record in records if self._covers(record)}
            progress(min(start + BATCH, len(ids)), len(ids))
            yield batch

    def _covers(self, record: Record) -> bool:
        about = record["about"]
        return (
            bool(record["answers"]) and self.language in ("", about["language"]) and self.split in ("", about["split"])
        )
