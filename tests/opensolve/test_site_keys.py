import pytest

from opensolve import environment
from opensolve.errors import Refusal
from opensolve.security import site_keys

WEAK = ["hunter2", "ab" * 32, "change-me-to-a-long-and-random-string", "django-insecure-5f0c1d7e9b3a48c6a2d4"]


@pytest.mark.parametrize("key", WEAK, ids=["short", "repetitive", "placeholder", "django's"])
@pytest.mark.parametrize("name", ["SECRET_KEY", "SIGNING_KEY", "ENCRYPTION_KEY"])
def test_production_refuses_a_weak_key_and_names_the_fix(settings, name, key):
    settings.EMBEDDED = False
    setattr(settings, *(("ENCRYPTION_KEYS", [key]) if name == "ENCRYPTION_KEY" else (name, key)))
    with pytest.raises(Refusal, match=f"OPENSOLVE_{name} .* `openssl rand -hex 32`") as refusal, site_keys.guarded():
        pass
    assert key not in str(refusal.value)


def test_generated_keys_pass_and_so_does_a_weak_one_that_only_decrypts(settings):
    settings.ENCRYPTION_KEYS = [*settings.ENCRYPTION_KEYS, "ab" * 32]
    assert site_keys.weaknesses() == []


def test_a_placeholder_does_not_open_the_metrics(monkeypatch):
    monkeypatch.setenv("OPENSOLVE_METRICS_TOKEN", "change-me")
    with pytest.raises(Refusal, match="at least 20 random"):
        environment.token("OPENSOLVE_METRICS_TOKEN")
