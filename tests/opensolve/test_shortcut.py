"""Django's test client goes through all the middleware, so these speak ASGI, as the server does."""

import asyncio
import threading

import httpx
import pytest
from django.db import connections

from opensolve.accounts.keys import issue_key
from opensolve.asgi import application
from tests.support.reviewers import APPROVE, PLAN


@pytest.fixture
def post(ada):
    key = issue_key(ada.user)

    async def send(path, count, headers):
        transport, signed = httpx.ASGITransport(application), {"Authorization": f"Bearer {key}"}
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost", headers=signed) as http:
            return await asyncio.gather(*(http.post(path, json=PLAN, headers=headers) for _ in range(count)))

    return lambda path="/evaluate", count=1, **headers: asyncio.run(send(path, count, headers))


def test_no_evaluation_waits_for_anothers_thread(panel, post):
    together = threading.Barrier(150, timeout=60)
    panel.says(*[lambda request: (together.wait(), APPROVE)[1]] * 3)
    assert [reply.json()["decision"] for reply in post(count=50)] == ["proceed"] * 50


def test_it_keeps_the_security_headers_and_skips_the_pages_middleware(panel, post):
    [reply] = post()
    assert reply.headers["X-Content-Type-Options"] == "nosniff" and "Content-Security-Policy" not in reply.headers


@pytest.mark.parametrize(
    ("options", "status"), [({"Host": "elsewhere"}, 400), ({"Authorization": ""}, 401), ({"path": "/evaluate/"}, 404)]
)
def test_it_refuses_as_any_route_does(post, options, status):
    assert [reply.status_code for reply in post(**options)] == [status]


def test_each_request_has_its_own_language(post):
    details = [post(**headers)[0].json()["detail"] for headers in ({"Accept-Language": "zh-hans"}, {})]
    assert [detail.isascii() for detail in details] == [False, True]


def test_a_crash_is_a_500_and_gives_its_connection_back(post, monkeypatch):
    used = []

    def crash(*args, **options):
        used.append(connections["default"])
        used[0].ensure_connection()
        raise RuntimeError

    monkeypatch.setattr("judging.plans.evaluation.evaluate", crash)
    assert (post()[0].status_code, used[0].connection) == (500, None)
