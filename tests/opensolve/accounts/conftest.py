import importlib
import runpy

import pytest
from django.conf import settings
from django.test import override_settings
from django.urls import clear_url_caches

from opensolve import paths
from opensolve.accounts.models import User
from tests.support.identity import IdentityProvider
from tests.support.mail import MailServer
from tests.support.visitors import PASSWORD, Visitor

FOLLOWED = ("ACCOUNT_", "SOCIALACCOUNT_", "EMAIL_", "DEFAULT_FROM_EMAIL", "SENDS_EMAIL", "SITE_URL", "REGISTRATION")


def load_routes():
    for module in ("opensolve.accounts.urls", settings.ROOT_URLCONF):
        importlib.reload(importlib.import_module(module))
    clear_url_caches()


@pytest.fixture
def configure(monkeypatch):
    """Take up the account settings and routes that these variables would give a new process."""
    overrides = []

    def apply(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        fresh = runpy.run_path(paths.PACKAGE / "settings.py")
        overrides.append(override_settings(**{name: fresh[name] for name in fresh if name.startswith(FOLLOWED)}))
        overrides[-1].enable()
        load_routes()

    yield apply
    for override in reversed(overrides):
        override.disable()
    load_routes()


@pytest.fixture
def smtp(configure):
    with MailServer() as server:
        configure(**server.variables("http://arena.test"))
        yield server


@pytest.fixture
def identity(configure, monkeypatch):
    with IdentityProvider() as server:
        configure(**server.variables())
        adapter = "allauth.socialaccount.providers.github.views.GitHubOAuth2Adapter"  # reads its address on import
        ends = {"authorize": "/login/oauth/authorize", "access_token": "/token", "profile": "/api/v3/user"}
        for name, path in (ends | {"emails": "/api/v3/user/emails"}).items():
            monkeypatch.setattr(f"{adapter}.{name}_url", server.address + path)
        yield server


@pytest.fixture
def visitor(transactional_db):
    return Visitor()


@pytest.fixture
def eve(transactional_db):
    """Signed in to an account with a password and no address."""
    User.objects.create_user("eve", password=PASSWORD)
    browser = Visitor()
    browser.sign_in("eve")
    return browser
