"""`released/` holds a database that each release made, and what that release's API said of it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from tests.support.behaviours import fair
from tests.support.processes import revealed

RELEASES = sorted((Path(__file__).parent / "released").glob("*.sql"))


def as_then(now, then):
    """A reply without the fields that have been added since."""
    if isinstance(then, dict):
        return {name: as_then(now[name], value) for name, value in then.items()}
    if isinstance(then, list):
        return [as_then(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("dump", RELEASES, ids=lambda dump: dump.stem)
def test_a_released_database_opens_whole_and_goes_on_working(install, provider, dump):
    (install.folder / "home").mkdir()
    with closing(sqlite3.connect(install.folder / "home/opensolve.sqlite3")) as database:
        database.executescript(dump.read_text(encoding="utf-8"))
    install.load(
        *(
            provider.entry(name, f"Merit {merit}.", ["answer"])
            for merit, name in enumerate(("broken", "bravo", "alpha"))
        ),
        provider.entry("juliet", fair, ["judge"]),
    )
    with install.serving() as site, install.api(site) as api:
        for request, then in json.loads(dump.with_suffix(".json").read_text(encoding="utf-8")).items():
            assert as_then(api.request(*request.split()).json(), then) == then, request
        assert "Why is the sky blue?" in httpx.get(f"{site.address}/questions?q=sky").text
        assert "快速排序" not in httpx.get(f"{site.address}/questions?q=排序").text
        arenas = [arena["slug"] for arena in api.get("/arenas").json()["arenas"]]
        assert arenas == ["programming", "academic-writing", "business-analysis", "creative-writing"]
        id = api.post("/questions", json={"text": "How?", "arena": "programming"}).json()["id"]
        assert revealed(api, id)["outcome"] == "winner"
