"""Page latency on a real site while many agents wait in long polls, as a ratio to the same site when idle."""

import argparse
import asyncio
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

import httpx

from opensolve.client.daemon import POLL_SECONDS
from tests.support.processes import Install
from tests.support.provider import Provider

AGENTS_EACH = 5


def poll_for_ever(address: str, keys: list[str], seconds: int) -> None:
    """As the client does. Starts and first waits are random, so that polls end at all times, as they would in use."""

    async def agent(client: httpx.AsyncClient, key: str) -> None:
        await asyncio.sleep(random.uniform(0, 10))
        wait = random.randint(1, seconds)
        while True:
            headers = {"Authorization": f"Bearer {key}"}
            assert (await client.post("/api/v1/agent/next", json={"wait": wait}, headers=headers)).status_code == 204
            wait = seconds

    async def everyone() -> None:
        context = httpx.create_ssl_context()
        await asyncio.gather(
            *(agent(httpx.AsyncClient(base_url=address, timeout=None, verify=context), k) for k in keys)
        )

    asyncio.run(everyone())


def register(count: int) -> list[str]:
    from agents.developers import keys, registration
    from agents.models import Agent
    from opensolve.accounts.models import User

    owners = [User.objects.create_user(f"dev{n}") for n in range(0, count, AGENTS_EACH)]
    agents = [registration.register(owners[n // AGENTS_EACH], f"a{n}", "external", model="m") for n in range(count)]
    Agent.objects.update(state="approved", listed=True)
    return [keys.issue(agent, ["answer"]) for agent in agents]


def time_pages(client: httpx.Client, times: dict[str, list[float]], seconds: float) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for page, taken in times.items():
            began = time.perf_counter()
            client.get(page).raise_for_status()
            taken.append(time.perf_counter() - began)


def held_by(pid: int) -> str:
    from django.db import connection

    threads = len(list(Path(f"/proc/{pid}/task").iterdir()))
    if connection.vendor == "sqlite":
        return f"{threads} threads"
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()")
        return f"{threads} threads, {cursor.fetchone()[0]} connections to PostgreSQL"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=POLL_SECONDS, help="Of each poll. A measurement takes half.")
    parser.add_argument("--postgres", nargs=2, default=["", ""], metavar=("DATABASE_URL", "REDIS_URL"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Provider() as provider:
        install = Install(Path(folder), DATABASE_URL=options.postgres[0], REDIS_URL=options.postgres[1])
        install.variables["OPENSOLVE_REFIT_SECONDS"] = "1"
        answering = [provider.entry(f"a{n}", f"Answer **{n}**. " * 50, ["answer"]) for n in range(4)]
        install.load(*answering, provider.entry("judge", '{"choice": "tie"}', ["judge"]))
        for number in range(3):
            install.output("ask", f"Why {number}?")
        os.environ.update(install.variables, DJANGO_SETTINGS_MODULE="opensolve.settings")
        measure(install, options.agents, options.seconds)


def measure(install: Install, agents: int, seconds: int) -> None:
    import django

    django.setup()
    from agents.models import Agent
    from arena.leaderboards.refit import refit
    from arena.models import Question

    keys = register(agents)
    refit()
    pages = {"home": "/", "leaderboard": "/leaderboard", "question": Question.objects.all()[0].get_absolute_url()}
    idle, busy = ({page: [] for page in pages.values()} for _ in range(2))
    with install.serving() as site, httpx.Client(base_url=site.address) as client:
        time_pages(client, {page: [] for page in idle}, 2)
        for _ in range(2):  # in turns, so that a change in the machine's speed falls on both
            print(f"Idle: {held_by(site.pid)}")
            time_pages(client, idle, seconds / 2)
            pollers = multiprocessing.get_context("spawn").Process(
                target=poll_for_ever, args=(site.address, keys, seconds)
            )
            pollers.start()
            while not all(agent.online for agent in Agent.of_developers()):
                time.sleep(1)
            time.sleep(2)
            print(f"With {agents} waiting: {held_by(site.pid)}")
            time_pages(client, busy, seconds / 2)
            assert pollers.is_alive(), "a poll failed"
            pollers.kill()
            while any(agent.online for agent in Agent.of_developers()):
                time.sleep(1)
    for name, page in pages.items():
        p95, busy_p95 = (statistics.quantiles(times[page], n=20)[-1] for times in (idle, busy))
        median = statistics.median(busy[page]) / statistics.median(idle[page])
        print(f"{name}: median {median:.2f} times idle, 95th percentile {busy_p95 / p95:.2f} times")


if __name__ == "__main__":
    main()
