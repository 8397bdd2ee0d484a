"""Leave out the output of models whose terms forbid training on it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agents.models import AgentVersion, Version
from datasets.exports.records import Record
from datasets.models import Exclusion
from judging.models import JudgeVersion


@dataclass(frozen=True)
class Excluded:
    """The ids of the agent versions and judge versions whose output is left out."""

    agents: frozenset[int] = frozenset()
    judges: frozenset[int] = frozenset()

    def taken_from(self, record: Record) -> Record:
        """Remove excluded output from a record. If an earlier answer is excluded, only the last question is kept."""
        if self.agents.intersection(record["earlier_versions"]):
            return {**record, "messages": record["messages"][-1:], "answers": [], "ranking": [], "verdicts": []}
        answers = [answer for answer in record["answers"] if answer["version_id"] not in self.agents]
        labels = {answer["label"] for answer in answers}
        return {
            **record,
            "answers": answers,
            "ranking": [place for place in record["ranking"] if place["label"] in labels],
            "verdicts": [
                verdict
                for verdict in record["verdicts"]
                if {verdict["label_a"], verdict["label_b"]} <= labels and verdict["judge_version_id"] not in self.judges
            ],
        }


def excluded_now() -> Excluded:
    exclusions = list(Exclusion.objects.select_related("model"))
    if not exclusions:
        return Excluded()
    agents, judges = list(AgentVersion.objects.all()), list(JudgeVersion.objects.all())
    models = {exclusion.model_id for exclusion in exclusions}
    labs = {exclusion.model.lab.casefold() for exclusion in exclusions if exclusion.whole_lab}
    versions: list[Version] = [*agents, *judges]
    ids = {_base_id(exclusion.model.model) for exclusion in exclusions}
    ids |= {_base_id(version.model_name) for version in versions if version.model_id in models}
    ids.discard("")  # an external agent need not name its model

    def among(versions: Sequence[Version]) -> frozenset[int]:
        return frozenset(
            version.pk
            for version in versions
            if version.model_id in models or _base_id(version.model_name) in ids or version.lab.casefold() in labs
        )

    return Excluded(among(agents), among(judges))


def _base_id(model_id: str) -> str:
    """Strip a router's prefix, a tag or a date from an id such as `acme/alpha-1:free` or `alpha-1-2026-08-06`."""
    return re.sub(r".*/|:.*|[-@](?:20\d\d-?\d\d-?\d\d|latest)$", "", model_id.casefold())
