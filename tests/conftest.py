import ipaddress
import json

import pytest
from click.testing import CliRunner
from django.contrib.auth.models import Group
from django.utils import translation

from agents.roster.store import store_entries
from arena.importing.command import command
from opensolve.jobs.worker import Worker
from tests.support.arena import Person, Roster
from tests.support.developers import Hook
from tests.support.processes import Install
from tests.support.provider import Provider
from tests.support.reviewers import Panel


@pytest.fixture(scope="session", autouse=True)
def no_real_ollama():
    """Detection meets an Ollama with no models, never the developer's own."""
    with Provider() as empty, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OLLAMA_HOST", empty.address)
        yield


@pytest.fixture(autouse=True)
def in_english():
    """A request leaves its language active in the thread that made it."""
    translation.deactivate()


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


@pytest.fixture
def worker(transactional_db):
    with Worker() as running:
        yield running


@pytest.fixture
def roster(provider, worker):
    return Roster(provider)


@pytest.fixture
def ada(transactional_db):
    return Person("ada")


@pytest.fixture
def bob(transactional_db):
    return Person("bob")


@pytest.fixture
def root(transactional_db):
    return Person("root", is_staff=True, is_superuser=True)


@pytest.fixture
def mod(transactional_db):
    moderator = Person("mod", is_staff=True)
    moderator.user.groups.add(Group.objects.get(name="Moderators"))
    return moderator


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


@pytest.fixture
def loopback_allowed(settings):
    settings.ALLOWED_NETWORKS = (ipaddress.ip_network("127.0.0.1"),)


@pytest.fixture
def hook():
    with Hook() as server:
        yield server


@pytest.fixture
def panel(provider, transactional_db):
    panel = Panel(provider)
    store_entries(panel.entries)
    return panel


@pytest.fixture
def import_rounds(transactional_db, tmp_path):
    """Run `opensolve import` on a list of questions and the lines of a vote file."""

    def run(questions, verdicts, *options, header="question_id,judge,model_a,model_b,winner"):
        (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, questions)))
        (tmp_path / "v.csv").write_text("\n".join([header, *verdicts]))
        arguments = [str(tmp_path / "q.jsonl"), str(tmp_path / "v.csv"), *options]
        return CliRunner().invoke(command, arguments, catch_exceptions=False).output

    return run
