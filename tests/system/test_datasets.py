"""Exports and releases as researchers and moderators meet them: in a browser, a terminal and Hugging Face's library."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from datasets.exports.formats import FORMATS
from tests.support.behaviours import fair
from tests.support.looks import audit, set_up
from tests.support.needs import need
from tests.support.processes import revealed
from tests.support.waiting import until

UV = Path(sys.executable).with_name("uv")
LOAD = """
import json, pathlib, datasets
loaded = {}
for file in pathlib.Path("exports").iterdir():
    builder = "parquet" if file.suffix == ".parquet" else "json"
    rows = datasets.load_dataset(builder, data_files=str(file), split="train")
    loaded[file.name] = [len(rows), rows.column_names]
for table in datasets.get_dataset_config_names("./release"):
    loaded[table] = sum(map(len, datasets.load_dataset("./release", table).values()))
print(json.dumps(loaded))
"""


def load_in_hugging_face(folder):
    """In an environment of its own, since its package has the name of our app."""
    need(os.environ.get("TEST_INSTALLS"), "installs Hugging Face's datasets: set TEST_INSTALLS=1")
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, "env"], cwd=folder, check=True)
    subprocess.run([UV, "pip", "install", "--quiet", "--python", "env", "datasets>=4"], cwd=folder, check=True)
    offline = os.environ | {"HF_HOME": str(folder / "cache"), "HF_HUB_OFFLINE": "1", "PYTHONPATH": ""}
    command = [folder / "env/bin/python", "-c", LOAD]
    return json.loads(subprocess.run(command, cwd=folder, env=offline, check=True, stdout=subprocess.PIPE).stdout)


@pytest.mark.slow
def test_from_a_round_to_a_release_that_verifies_and_loads(install, provider, page, tmp_path):
    install.variables["OPENSOLVE_REFIT_SECONDS"] = "1"
    install.load(
        provider.entry("alpha", "Merit 3. Short waves **scatter** most.", ["answer"]),
        provider.entry("bravo", "Merit 2. Ask wen.li@fastmail.com.", ["answer"]),
        provider.entry("charlie", "Merit 1. It mirrors the sea.", ["answer"]),
        provider.entry("juliet", fair, ["judge"]),
    )
    (exports := tmp_path / "exports").mkdir()

    def save(control):
        with page.expect_download() as started:
            control.click()
        started.value.save_as(file := tmp_path / started.value.suggested_filename)
        return file

    with install.serving() as site, install.api(site) as api:
        set_up(page, site)
        page.get_by_label("Your question").fill("Why is the sky blue?")
        page.get_by_label("Allow use in datasets").check()
        page.get_by_role("button", name="Ask").click()
        page.get_by_role("button", name="Reveal").click()
        expect(page.get_by_text("This round is in the datasets")).to_be_visible()
        audit(page)
        rows = save(page.get_by_role("button", name="Download as training data")).read_text().splitlines()
        assert "Merit 2. Ask [email 1]." in {json.loads(row)["rejected"] for row in rows}
        later = [
            api.post("/questions", json={"text": text, "dataset_consent": True}).json()["id"]
            for text in ("What is a xylophone?", "天空为什么是蓝色的？")
        ]
        for id in later:
            revealed(api, id)

        page.get_by_role("link", name="Data", exact=True).click()
        audit(page)
        page.get_by_label("Format").select_option("sft")
        assert len(save(page.get_by_role("button", name="Export")).read_text().splitlines()) == 3
        expect(page.get_by_text("Finished. Rounds read: 3 of 3. Rows written: 3.")).to_be_visible()
        audit(page)

        page.goto(f"{site.address}/admin/datasets/release/add/")
        page.get_by_label("Title").fill("Winter questions")
        audit(page, axe=False)
        page.get_by_role("button", name="Save", exact=True).click()
        page.get_by_text("to review. Start here").wait_for()
        audit(page, axe=False)
        page.get_by_text("to review. Start here").click()
        audit(page, axe=False)
        for left in (3, 2, 1):
            expect(page.get_by_text(f"{left} left to review")).to_be_visible()
            page.get_by_role("button", name="Keep it").click()
        page.get_by_role("button", name="Publish").click()
        page.get_by_role("link", name="Open its public page").click()
        api.delete(f"/questions/{later[0]}").raise_for_status()
        until(lambda: api.get("/releases").json()["releases"][0]["revision"] == 2)
        page.reload()
        expect(page.get_by_text(later[0])).to_be_visible()
        audit(page)
        release = save(page.get_by_role("link", name="Download"))
        assert "alpha" in install.output(*page.locator("pre code").inner_text().split()[1:])
        page.get_by_role("link", name="Datasets").click()
        audit(page)

        for format in FORMATS:
            for ending in ("jsonl", "parquet"):
                (exports / f"{format}.{ending}").write_bytes(api.get(f"/export/{format}.{ending}").content)
        assert "must consume synchronous iterators" not in site.log()  # Django's word for holding a whole file
    assert install.output("export", "--format", "dpo") == (exports / "dpo.jsonl").read_text()
    install.output("export", "--format", "dpo", "--conversational", "--output", exports / "chat.jsonl")
    assert json.loads(install.output("rank", exports / "battles.jsonl", "--json"))["ranking"][0]["model"] == "alpha"

    zipfile.ZipFile(release).extractall(tmp_path / "release")
    loaded = load_in_hugging_face(tmp_path)
    for format in FORMATS:
        rows = [json.loads(line) for line in (exports / f"{format}.jsonl").read_text().splitlines()]
        for count, columns in (loaded[f"{format}.jsonl"], loaded[f"{format}.parquet"]):
            assert (count, set(columns)) == (len(rows), set(rows[0])), format
        assert format == "openai-preference" or loaded[format] == len(rows)
    assert loaded["chat.jsonl"] == loaded["dpo.jsonl"]
