"""Steps that researchers and moderators take with datasets."""

import io
import json
import zipfile

import pyarrow.parquet
from django.urls import reverse

from datasets.models import Release
from tests.support.arena import settle


def offer(person, *text, **fields):
    """Run a round that may be exported."""
    return person.wait(person.ask(*text, dataset_consent=True, **fields))


def rows_of(response):
    assert response.status_code == 200, response.content
    content = response.getvalue()
    if content.startswith(b"PAR1"):
        return pyarrow.parquet.read_table(io.BytesIO(content)).to_pylist()
    return [json.loads(line) for line in content.decode().splitlines()]


def exported(person, format, ending="jsonl", **choices):
    return rows_of(person.api.get(f"/api/v1/export/{format}.{ending}", choices))


def exported_ids(person, **choices):
    return [row["question_id"] for row in exported(person, "rounds", **choices)]


def draft(moderator, title="Winter", **fields):
    form = {"title": title, "licence": "cc-by-4.0", **fields}
    assert moderator.browser.post(reverse("admin:datasets_release_add"), form).status_code == 302
    settle()
    return Release.objects.latest("pk")


def act(moderator, row, action, **fields):
    page = reverse(f"admin:datasets_{row._meta.model_name}_change", args=[row.pk])
    return moderator.browser.post(page, {"action": action, **fields}, follow=True)


def publish(moderator, release=None):
    release = release or draft(moderator)
    for item in release.to_review:
        act(moderator, item, "keep", warned=True)
    act(moderator, release, "publish")
    settle()
    release.refresh_from_db()
    assert release.state == "published"
    return release


class Download:
    """A release's zip file, as a visitor gets it."""

    def __init__(self, client, release):
        response = client.get(f"/datasets/releases/{release.pk}/file")
        assert response.status_code == 200
        self.content = response.getvalue()
        self.archive = zipfile.ZipFile(io.BytesIO(self.content))
        self.manifest = json.loads(self.archive.read("manifest.json"))

    def text(self, name):
        return self.archive.read(name).decode()

    def rows(self, table):
        rows = []
        for name in self.archive.namelist():
            if name.startswith(f"data/{table}/") and name.endswith(".parquet"):
                rows += pyarrow.parquet.read_table(io.BytesIO(self.archive.read(name))).to_pylist()
            elif name.startswith(f"data/{table}/"):
                rows += map(json.loads, self.text(name).splitlines())
        return rows

    def everything(self):
        tables = {name.split("/")[1] for name in self.archive.namelist() if name.startswith("data/")}
        return str([*map(self.rows, tables), self.text("README.md"), self.manifest])
