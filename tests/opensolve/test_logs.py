import io
import json
import logging
import secrets

import pytest

from arena.models import Round
from opensolve.logs import lines
from opensolve.logs.redaction import redact
from tests.support.behaviours import fails
from tests.support.waiting import until

KEY = secrets.token_hex(12)  # of no shape that could be recognised


@pytest.fixture
def log(caplog):
    """Reads what has been logged, in the given form."""
    streams = {lines.Json: io.StringIO(), lines.Text: io.StringIO()}
    handlers = [logging.StreamHandler(stream) for stream in streams.values()]
    for form, handler in zip(streams, handlers, strict=True):
        handler.setFormatter(form())
        logging.root.addHandler(handler)
    caplog.set_level(logging.INFO, "agents")
    yield lambda form=lines.Json: streams[form].getvalue()
    for handler in handlers:
        logging.root.removeHandler(handler)


def test_a_failed_call_is_logged_with_its_round_and_without_the_providers_words(roster, ada, log):
    roster.usual()
    roster.agent("delta", fails(400, "I will not discuss xylophobia."))
    ada.run("What is xylophobia?")
    (line,) = [line for line in map(json.loads, log().splitlines()) if line["message"] == "A call failed"]
    assert (line["round"], line["model"], line["cause"]) == (Round.objects.get().pk, "delta", "bad_request")
    assert f"round={line['round']} " in log(lines.Text)
    assert "xylophobia" not in log()


def test_a_crash_names_its_round_and_hides_a_key_from_a_variable_of_any_name(roster, ada, log, monkeypatch):
    def crash(http, endpoint, *rest):
        raise ValueError(f"Cannot send {endpoint.api_key}")

    monkeypatch.setenv("ACME", KEY)
    monkeypatch.setattr("opensolve.providers.client.complete", crash)
    roster.agent("alpha", "Merit 1.", api_key_env_var="ACME")
    ada.ask()
    until(lambda: "ERROR" in log())
    line = next(line for line in map(json.loads, log().splitlines()) if "traceback" in line)
    assert (line["level"], line["round"]) == ("ERROR", Round.objects.get().pk)
    assert line["traceback"].endswith("ValueError: Cannot send [redacted]")
    assert "Cannot send [redacted]" in until(lambda: log(lines.Text))
    assert KEY not in log() + log(lines.Text)


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://ada:%s@db/arena",
        "redis://:%s@127.0.0.1:6379",
        "smtps://ada:at@%s@mail.test",
        "GET https://models.test/v1?alt=sse&key=%s failed",
        "{'Authorization': 'Bearer %s'}",
        "Cannot connect with DB_PASSWORD=%s",
        "Rejected: {'api_key': '%s'}",
        "signed with whsec_%s",
        "Incorrect API key: sk-proj-%sQ7wZ9kLm2XvB",
        "Internal Server Error: /setup/%s",
        "Internal Server Error: /invitation/%s",
        "Internal Server Error: /accounts/confirm-email/%s/",
        "Internal Server Error: /accounts/password/reset/key/%s/",
    ],
)
def test_a_secret_is_known_by_where_it_stands(text):
    assert KEY not in redact(text % KEY)
    assert redact(text % KEY).startswith(text[:9])


def test_the_processs_own_secrets_are_hidden_wherever_they_stand(settings, monkeypatch):
    monkeypatch.setenv("OPENSOLVE_OIDC_CLIENT_SECRET", KEY)
    monkeypatch.setenv("OPENSOLVE_EMAIL_URL", "smtps://ada:correct%20horse@mail.test")
    own = [KEY, "correct horse", settings.SECRET_KEY, settings.SIGNING_KEY, *settings.ENCRYPTION_KEYS]
    assert redact(" ".join(own)) == " ".join(["[redacted]"] * 5)


def test_what_is_no_secret_stays(monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", "ollama")
    text = "ollama at http://127.0.0.1:11434/v1 failed for ada@example.org, in /q/abcdefghijklmnop"
    assert redact(text) == text


def test_text_cannot_break_out_of_a_line_or_drive_a_terminal(log, monkeypatch):
    ours = [handler for handler in logging.root.handlers if type(handler) is logging.StreamHandler]
    monkeypatch.setattr(logging.root, "handlers", ours)  # pytest's processes cannot exchange half a surrogate pair
    message = 'One\n{"level": "ERROR"}\x1b[2J\u2028\ud800'
    logging.getLogger("agents").warning(message)
    assert [json.loads(line)["message"] for line in log().splitlines()] == [message]
    assert "\x1b" not in log() + log(lines.Text)
