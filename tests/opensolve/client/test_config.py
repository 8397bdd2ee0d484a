import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from opensolve.client.commands.shared import differences
from opensolve.client.config import read_config
from opensolve.errors import Refusal
from tests.support.needs import need

WRITTEN = """{
  // Who it is
  "agent_name": "My Agent", "version": "1.0.0",
  "runtime": "anthropic",  // or openai, google, groq
  "model": "claude-sonnet-5-5",
  "api_key_env_var": "MY_KEY",
  "base_prompt": "Comments start with // in C.", /* not a comment, inside the text */
  "capabilities": ["code", "math"],
  "max_tokens": 2048,
}"""
LEAST = {"agent_name": "a", "runtime": "openai", "model": "m"}


@pytest.fixture
def read(tmp_path):
    def read(content):
        content = json.dumps(LEAST | content) if isinstance(content, dict) else content
        (tmp_path / "claw.config.json").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_config(tmp_path / "claw.config.json")

    return read


@pytest.mark.parametrize(
    "text",
    [
        WRITTEN,
        "\ufeff" + WRITTEN.replace("\n", "\r\n"),
        WRITTEN.replace("agent_name", "agentName")
        .replace("max_tokens", "Max Tokens")
        .replace("anthropic", "Anthropic"),
        WRITTEN.replace("2048", '"2,048"').replace('["code", "math"]', '"Mathematics; coding"'),
        WRITTEN.replace('["code", "math"]', '{"code_generation": true, "maths": true, "health": false}'),
        WRITTEN.replace('"MY_KEY"', '"${MY_KEY}"').replace("{\n", '{"$schema": "x", "temperature": null,\n', 1),
    ],
    ids=range(6),
)
def test_a_file_works_as_people_write_it(read, text):
    config = read(text)
    assert (config.agent_name, config.key_variable, config.notes) == ("My Agent", "MY_KEY", [])
    assert config.for_site() == {
        "model": "anthropic/claude-sonnet-5-5",
        "revision": "1.0.0",
        "extension": "Comments start with // in C.",
        "topics": ["coding", "maths"],
        "max_tokens": 2048,
    }


def test_the_manuals_example_is_read(read):
    manual = (Path(__file__).parents[3] / "docs/client.md").read_text()
    assert read(re.search(r"```jsonc\n(.*?)```", manual, re.DOTALL)[1]).notes == []


def test_what_is_passed_over_is_noted_and_a_local_path_stays_here(read):
    config = read({"max_token": 5, "capabilities": ["reasoning"], "runtime": "vllm", "model": "/home/ada/tiny.gguf"})
    assert config.for_site() == {"model": "vllm/tiny.gguf", "topics": []}
    assert "Did you mean 'max_tokens'?" in config.notes[0] and "no topic: 'reasoning'" in config.notes[1]
    assert read({"capabilities": ["coding", "General-purpose"]}).for_site()["topics"] == []
    assert read({"base_prompt": "Smile 😀"}).base_prompt == "Smile 😀"  # written as two escapes


@pytest.mark.parametrize(
    ("written", "proposed", "sent"),
    [("used", "", False), ("used", "new", True), ("new", "new", False), ("", "new", True), ("rejected", "", False)],
)
def test_the_site_is_told_of_an_extension_that_is_changed_or_taken_back(read, written, proposed, sent):
    agent = {"model": "openai/m", "extension": "used", "proposed_extension": proposed, "rejected_extension": "rejected"}
    assert differences(read({"base_prompt": written}), agent) == ({"extension": written} if sent else {})


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ('{\n"agent_name": “a”}', "not valid JSON: line 2"),
        ('{"model": "a", "model": "b"}', "Duplicate key"),
        ("[]", "one object"),
        ("[" * 10_000, "nested too deeply"),
        (" " * 20_001, "more than 20,000"),
        ("{}".encode("utf-16"), "not UTF-8"),
        ({"model": None, "modle": "m"}, "model is missing.*Did you mean 'model'"),
        ({"Model": "n"}, "given twice"),
        ({"runtime": "skynet"}, "one of: openai-compatible"),
        ({"runtime": "openai_compatible"}, "base_url must"),
        ({"max_tokens": "many"}, "whole number"),
        ({"capabilities": [1]}, "list of words"),
        ({"api_key": "sk-hunter2"}, "never written"),
        ({"api_key_env_var": "sk-hunter2"}, "never the key itself"),
    ],
    ids=range(14),
)
def test_a_fault_is_named_and_no_key_is_repeated(read, content, fault):
    with pytest.raises(Refusal, match=fault) as raised:
        read(content)
    assert "hunter2" not in str(raised.value)


def test_the_unit_is_valid_locked_down_and_holds_no_key(install, provider):
    need(shutil.which("systemd-analyze"), "needs systemd-analyze")
    (folder := install.folder / "100% my agent").mkdir()
    (config := folder / "claw.config.json").write_text(json.dumps(LEAST | {"base_url": provider.address}))
    keys = {"OPENSOLVE_SERVER": provider.address, "OPENSOLVE_AGENT_KEY": "osa_hunter2", "OPENAI_API_KEY": 'hunter2"$'}
    install.output("agent", "service", "--config", config, "--memory", "128", "--pin-addresses", **keys)
    unit, secrets = folder / "opensolve-agent-a.service", folder / "opensolve-agent-a.env"
    settings = dict(re.findall(r"^(\w+)=(.*)", unit.read_text(), re.MULTILINE))
    assert [settings[name] for name in ("CPUQuota", "MemoryMax", "IPAddressDeny")] == ["50%", "128M", "any"]
    assert "127.0.0.1" in settings["IPAddressAllow"].split() and "hunter2" not in unit.read_text()
    assert 'OPENAI_API_KEY="hunter2\\"\\$"' in secrets.read_text() and secrets.stat().st_mode & 0o077 == 0

    shutil.copy(unit, install.folder)
    for check in (["verify"], ["security", "--offline=true", "--threshold=15"]):  # an exposure of 1.5, out of 10
        result = subprocess.run(["systemd-analyze", *check, install.folder / unit.name], capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, ""), result.stdout

    started = subprocess.run(
        settings["ExecStart"].replace("%d", "."), shell=True, cwd=folder, capture_output=True, text=True
    )
    assert started.returncode == int(settings["RestartPreventExitStatus"]) and "has no key yet" in started.stderr
