import os
import shutil
import uuid
from urllib.parse import urlsplit

import psycopg
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import need
from tests.support.processes import Install
from tests.support.services import Redis
from tests.support.waiting import PATIENCE_SECONDS

CHROMIUM = ("chromium", "chromium-browser", "google-chrome")
# Chromium would load its address bar's pages for every window. This list replaces Playwright's, so it repeats some.
UNUSED_FEATURES = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,SpareRendererForSitePerProcess,"
    "AutofillServerCommunication,DialMediaRouteProvider,HttpsUpgrades,MediaRouter,OptimizationHints,PaintHolding,"
    "RenderDocument,Translate"
)


@pytest.fixture(scope="module")
def chromium():
    """No longer than a module, because Django refuses queries in a thread where Playwright's event loop runs."""
    path = os.environ.get("TEST_CHROMIUM") or next(filter(None, map(shutil.which, CHROMIUM)), None)
    need(path, "needs Chromium on PATH, or its path in TEST_CHROMIUM")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    flags = ["--disable-gpu", "--disable-software-rasterizer", f"--disable-features={UNUSED_FEATURES}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def browser(chromium):
    yield chromium
    for context in chromium.contexts:
        context.close()


@pytest.fixture
def page(browser):
    page = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
    page.faults, page.fetched = [], []
    page.on("pageerror", lambda error: page.faults.append(error))
    page.on("console", lambda message: "Content Security" in message.text and page.faults.append(message.text))
    page.on("request", lambda request: page.fetched.append(request.url))
    yield page
    assert page.faults == []


@pytest.fixture
def production(tmp_path):
    """An install on a new PostgreSQL database, and on a new Redis, since the databases of one share channels."""
    server = need(os.environ.get("TEST_POSTGRES_URL"), "needs TEST_POSTGRES_URL")
    need(shutil.which("redis-server"), "needs redis-server")
    name = f"opensolve_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection, Redis() as redis:
        connection.execute(f"CREATE DATABASE {name}")
        yield Install(tmp_path, DATABASE_URL=urlsplit(server)._replace(path=name).geturl(), REDIS_URL=redis.url)
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
