"""A release's Hugging Face dataset card, with figures counted from its own records."""

import json
import re
from collections import Counter
from typing import Any

from django.conf import settings
from django.db.models import Count, Q
from django.template.loader import render_to_string
from django.utils import translation

from datasets.exports import records
from datasets.exports.formats import LAYOUTS, kind_of
from datasets.exports.preferences import LEAST_MARGIN, pairs_in
from datasets.exports.records import JURY, Record
from datasets.models import Item, Release
from datasets.releases.tables import path_of


class Census:
    """What a release holds, and how it leans."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.by: dict[str, Counter[str]] = {name: Counter() for name in ("language", "category", "answers", "ballots")}
        self.agents: set[int] = set()
        self.judges: set[int] = set()

    def add(self, record: Record) -> None:
        about = record["about"]
        ballots = [verdict for verdict in record["verdicts"] if verdict["label_source"] == JURY]
        picks = [ballot for ballot in ballots if ballot["weight"] and ballot["winner"] in ("model_a", "model_b")]
        pairs = [pair for pair in pairs_in(record, JURY) if pair.decisive]
        self.counts.update(
            rounds=1,
            masked=record["masked"],
            demonstration=about["demonstration"],
            imported=about["imported"],
            answers=len(record["answers"]),
            unverified=sum(not answer["verified"] for answer in record["answers"]),
            picks=len(picks),
            first=sum(ballot["winner"] == "model_a" for ballot in picks),
            conflicted=sum(ballot["conflicted"] for ballot in picks),
            pairs=len(pairs),
            longer=sum(len(pair.chosen["text"]) > len(pair.rejected["text"]) for pair in pairs),
        )
        self.by["language"][about["language"]] += 1
        self.by["category"][about["category"]] += 1
        self.by["answers"].update(answer["model"] for answer in record["answers"])
        self.by["ballots"].update(ballot["judge"] for ballot in ballots)
        self.agents.update(record["earlier_versions"], (answer["version_id"] for answer in record["answers"]))
        self.judges.update(ballot["judge_version_id"] or 0 for ballot in ballots)


def write_card(release: Release, census: Census, rows: Counter[tuple[str, str]], about: dict[str, Any]) -> str:
    tables = [
        {"name": name, "kind": kind_of(layout.labels), "train": rows[name, "train"], "test": rows[name, "test"]}
        for name, layout in LAYOUTS.items()
        if rows[name, "train"] or rows[name, "test"]
    ]
    read = Q(reviewed_by__isnull=False) | Q(kept=True)
    context = {
        **about,
        "front_matter": _front_matter(release, census, rows),
        "title": _plain(release.title),
        "description": _plain(release.description),
        "licence": release.get_licence_display(),
        "filters": _plain(", ".join(f"{name}: {value}" for name, value in release.choices.items() if value)),
        "site": settings.SITE_URL,
        "tables": tables,
        "counts": dict(census.counts),
        "by": {name: _commonest(counts) for name, counts in census.by.items()},
        "review": release.items.filter(read).aggregate(
            read=Count("pk"),
            sample=Count("pk", filter=Q(sampled=True)),
            refused=Count("pk", filter=Q(sampled=True, kept=False, state=Item.State.DROPPED)),
        ),
        "least_margin": str(LEAST_MARGIN),
        "test_percent": records.TEST_PERCENT,
    }
    with translation.override("en"):
        return render_to_string("datasets/card.md", context)


def _front_matter(release: Release, census: Census, rows: Counter[tuple[str, str]]) -> str:
    """Each value is JSON, which YAML reads too."""
    configs: dict[str, list[dict[str, str]]] = {}
    for table in LAYOUTS:
        for split in ("train", "test"):
            if rows[table, split] and (path := path_of(table, split)).endswith(".parquet"):
                configs.setdefault(table, []).append({"split": split, "path": path})
    fields = {
        "pretty_name": release.title,
        "license": release.licence,
        "language": [code for code, _ in census.by["language"].most_common() if code != records.UNDETERMINED],
        "task_categories": ["text-generation"],
        "tags": ["opensolve", "preferences", "model-labelled"],
        "configs": [
            {"config_name": table, "default": not number, "data_files": files}
            for number, (table, files) in enumerate(configs.items())
        ],
    }
    return "\n".join(f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items())


def _commonest(counts: Counter[str]) -> str:
    listed = [f"{_plain(name)} ({count:,})" for name, count in counts.most_common(20)]
    return ", ".join(listed) + (f" and {len(counts) - 20:,} more" if len(counts) > 20 else "") or "none"


def _plain(text: str) -> str:
    """Stays text in Markdown."""
    return re.sub(r"[\\`*_\[\]<>|#&~$]", r"\\\g<0>", text)
