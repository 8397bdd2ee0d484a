"""Write a release's signed zip file from its frozen records."""

import shutil
import tempfile
import threading
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from agents.models import AgentVersion
from arena.leaderboards.refit import refit_is_due, request_refit
from datasets.bundles import latest_bundle
from datasets.exports.exclusions import excluded_now
from datasets.exports.records import Record
from datasets.exports.selection import BATCH
from datasets.models import Item, Release
from datasets.releases import jobs, withdrawals
from datasets.releases.card import Census, write_card
from datasets.releases.tables import Tables
from opensolve.bundles.manifest import RELEASE_FORMAT, RELEASE_LEADERBOARD, add_manifest, fingerprint
from opensolve.jobs.tasks import Interrupted


def build(release_id: int, stop: threading.Event) -> None:
    """A build that a withdrawal overtakes is thrown away, since the withdrawal has asked for another."""
    release = Release.objects.filter(pk=release_id).first()
    if release is None or release.state == Release.State.PUBLISHED:
        return
    _clear(release)
    if release.state == Release.State.CLOSED:
        return
    withdrawals.check_again(release.included)
    if not (release := Release.objects.filter(pk=release_id, state=Release.State.BUILDING).first()):
        return
    if not _has_its_leaderboard(release):
        jobs.build_later(release)
        return
    with tempfile.TemporaryDirectory(dir=release.folder) as scratch:
        contents, packed = Path(scratch, "contents"), Path(scratch, "release.zip")
        contents.mkdir()
        release.revision, release.issued_at = release.revision + 1, timezone.now()
        _pack(release, contents, packed, _write_contents(release, contents, stop))
        with transaction.atomic():
            if Release.objects.select_for_update(no_key=True).filter(pk=release.pk, changes=release.changes).first():
                packed.replace(release.file)
                release.state, release.changes = Release.State.PUBLISHED, release.changes + 1
                release.keeps_leaderboard = True
                release.save()


def _clear(release: Release) -> None:
    """Earlier revisions hold what was withdrawn, and so may what a crash left behind."""
    release.folder.mkdir(parents=True, exist_ok=True)
    for path in release.folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif not (path.name == RELEASE_LEADERBOARD and release.keeps_leaderboard):
            path.unlink()


def _has_its_leaderboard(release: Release) -> bool:
    """False while one is being fitted. It holds no text, so a withdrawal leaves it as it was first published."""
    kept = release.folder / RELEASE_LEADERBOARD
    if not kept.exists() and (bundle := latest_bundle()):
        kept.write_bytes(bundle)
    if not kept.exists() and not refit_is_due():
        request_refit()
    return kept.exists()


def _write_contents(release: Release, folder: Path, stop: threading.Event) -> dict[str, Any]:
    """Return what the manifest says of them."""
    census = Census()
    with Tables(folder) as tables:
        for record in _records(release, stop):
            tables.add(record)
            census.add(record)
    release.versions = {"agents": sorted(census.agents), "judges": sorted(census.judges)}
    shutil.copy(release.folder / RELEASE_LEADERBOARD, folder)
    withdrawn = release.withdrawn_ids
    (folder / "withdrawn.txt").write_text("".join(f"{id}\n" for id in withdrawn))
    assert release.issued_at
    about = {
        "format": RELEASE_FORMAT,
        "title": release.title,
        "licence": release.licence,
        "release": release.pk,
        "revision": release.revision,
        "issued_at": release.issued_at.isoformat(timespec="seconds"),
        "questions": census.counts["rounds"],
        "withdrawn": len(withdrawn),
        "rows": {f"{table}/{split}": count for (table, split), count in sorted(tables.rows.items())},
    }
    card = write_card(release, census, tables.rows, about)
    (folder / "README.md").write_text(card, encoding="utf-8")
    return about


def _records(release: Release, stop: threading.Event) -> Iterator[Record]:
    """What an exclusion takes out, and an agent's old name, leave the stored records too, and so never come back."""
    ids = list(release.included.order_by("pk").values_list("pk", flat=True))
    names = {version.pk: str(version) for version in AgentVersion.objects.select_related("agent")}
    excluded, gone = excluded_now(), Item.State.WITHDRAWN if release.revision > 1 else Item.State.DROPPED
    for start in range(0, len(ids), BATCH):
        if stop.is_set():
            raise Interrupted
        batch = Item.objects.filter(pk__in=ids[start : start + BATCH]).order_by("pk")
        for pk, stored in batch.values_list("pk", "record"):
            if not stored:
                continue  # it has just been withdrawn
            record = _renamed(excluded.taken_from(stored), names)
            if not record["answers"]:
                release.included.filter(pk=pk).update(state=gone, **withdrawals.ERASED)
                continue
            if record != stored:
                release.included.filter(pk=pk).update(record=record)
            yield record


def _renamed(record: Record, names: dict[int, str]) -> Record:
    """An agent loses its owner's name when they leave."""
    now = {answer["label"]: names[answer["version_id"]] for answer in record["answers"]}
    return {
        **record,
        "answers": [{**answer, "model": now[answer["label"]]} for answer in record["answers"]],
        "ranking": [{**place, "model": now[place["label"]]} for place in record["ranking"]],
    }


def _pack(release: Release, folder: Path, packed: Path, about: dict[str, Any]) -> None:
    with zipfile.ZipFile(packed, "w") as archive:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            compression = zipfile.ZIP_STORED if path.suffix in (".parquet", ".zip") else zipfile.ZIP_DEFLATED
            archive.write(path, path.relative_to(folder), compression)
        release.manifest = add_manifest(archive, about, settings.SIGNING_KEY)
    with packed.open("rb") as file:
        release.sha256, release.size = fingerprint(file).values()
