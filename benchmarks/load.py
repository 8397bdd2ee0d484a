"""One round against its critical path, and then many rounds at once before many viewers."""

import argparse
import asyncio
import itertools
import json
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from typing import Any
from urllib.parse import urlsplit

import httpx
from websockets.asyncio.client import connect

from benchmarks.steady_site import ANSWER_SECONDS, BALLOT_SECONDS, Site, steady_site
from benchmarks.wire import message, read_message

# Run in a process of its own, since each site has another database.
READ_CALLS = """
import json, django
django.setup()
from agents.models import Call
from arena.models import Ballot, Question
waves = {f"ballot:{pk}": wave for pk, wave in Ballot.objects.values_list("pk", "wave")}
rounds = dict(Question.objects.values_list("round__budget", "slug"))
calls = Call.objects.filter(budget__in=rounds)
waves |= {call.key: 0 for call in calls if call.purpose == "answer"}
print(json.dumps([[str(rounds[c.budget_id]), waves.get(c.key, -1), c.cause, c.request] for c in calls]))
"""
_numbers = itertools.count()


async def run_round(site: Site, http: httpx.AsyncClient, viewers: int) -> tuple[str, float]:
    """Its id, and the seconds from asking until the last viewer has been told that it is done."""

    async def watch() -> float:
        async with connect(f"ws{site.address[4:]}/q/{id}/live", proxy=None, open_timeout=120) as socket:
            while 'data-state="done"' not in await socket.recv():
                pass
            return time.perf_counter()

    began = time.perf_counter()
    question = {"text": f"Why is {next(_numbers)} a number?", "visibility": "public"}
    asked = await http.post("/api/v1/questions", json=question)
    id = asked.raise_for_status().json()["id"]
    async with asyncio.timeout(900):
        told = await asyncio.gather(*(watch() for _ in range(viewers)))
    return id, max(told) - began


async def run_rounds(site: Site, *, at_once: int, viewers: int, repeats: int) -> dict[str, float]:
    options = {"headers": {"Authorization": f"Bearer {site.key}"}, "timeout": 300}
    async with httpx.AsyncClient(base_url=site.address, **options) as http:
        taken = {}
        for _ in range(repeats):
            taken |= await asyncio.gather(*(run_round(site, http, viewers) for _ in range(at_once)))
            await asyncio.sleep(1.5 * BALLOT_SECONDS)  # for the meta-reviews
        return taken


def calls_of(site: Site) -> dict[str, dict[int, list[Any]]]:
    """The requests of each round, by wave. The answers are wave 0, and the meta-reviews, after its end, wave -1."""
    variables = os.environ | site.install.variables | {"DJANGO_SETTINGS_MODULE": "opensolve.settings"}
    rounds: dict[str, dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for id, wave, cause, request in json.loads(
        subprocess.check_output([sys.executable, "-c", READ_CALLS], env=variables)
    ):
        assert not cause, f"a call failed: {cause}"
        rounds[id][wave].append(request)
    return rounds


async def replay(site: Site, rounds: list[dict[int, list[Any]]]) -> list[float]:
    """The same calls in the same waves, from a bare asyncio script that stores and shows nothing."""
    server = urlsplit(site.models_address)

    async def call(request: Any) -> None:
        reader, writer = await asyncio.open_connection(server.hostname, server.port)
        writer.write(message(f"POST {server.path}/chat/completions HTTP/1.1", json.dumps(request)))
        await read_message(reader)
        writer.close()

    taken = []
    for waves in rounds:
        began = time.perf_counter()
        for wave in sorted(waves):
            await asyncio.gather(*map(call, waves[wave]))
        taken.append(time.perf_counter() - began)
    return taken


def alone(workers: int, mode: str, repeats: int) -> None:
    with steady_site(workers, OPENSOLVE_JUDGING=mode) as site:
        asyncio.run(run_rounds(site, at_once=1, viewers=1, repeats=2))  # to warm it up
        before = site.cpu_seconds()
        taken = asyncio.run(run_rounds(site, at_once=1, viewers=1, repeats=repeats))
        cpu = (site.cpu_seconds() - before) / repeats
        rounds = [waves for id, waves in sorted(calls_of(site).items()) if id in taken]
        for waves in rounds:
            waves.pop(-1, None)
        paths = [ANSWER_SECONDS + BALLOT_SECONDS * (len(waves) - 1) for waves in rounds]
        ours = [taken[id] / path for id, path in zip(sorted(taken), paths, strict=True)]
        bare = [seconds / path for seconds, path in zip(asyncio.run(replay(site, rounds)), paths, strict=True)]
    calls = statistics.mean(sum(map(len, waves.values())) for waves in rounds)
    print(
        f"{mode}: {calls:.0f} calls on a critical path of {statistics.mean(paths):.1f} s. The site took "
        f"{statistics.median(ours):.3f} times that (at worst {max(ours):.2f}), "
        f"a bare script {statistics.median(bare):.2f}. A round took {cpu:.2f} s of CPU."
    )


def crowded(workers: int, rounds: int, viewers: int) -> None:
    with steady_site(workers) as site:
        before = site.cpu_seconds()
        taken = asyncio.run(run_rounds(site, at_once=rounds, viewers=viewers // rounds, repeats=1))
        cpu, memory, complaints = site.cpu_seconds() - before, site.peak_megabytes(), site.complaints()
        calls = sum(len(requests) for waves in calls_of(site).values() for requests in waves.values())
    print(
        f"{rounds} rounds at once: all {viewers // rounds * rounds} viewers saw the end, the last after "
        f"{max(taken.values()):.0f} s. {calls} calls at {1000 * cpu / calls:.0f} ms of CPU each. Peak MB: {memory}"
    )
    print(f"{len(complaints)} warnings and errors in the logs.", *sorted(set(complaints))[:10], sep="\n")


def backlog(workers: int, rounds: int) -> None:
    """Each model takes four calls at once, and the time limits are a few times what one call needs."""
    limits = {
        "OPENSOLVE_ANSWER_SECONDS": str(3 * ANSWER_SECONDS),
        "OPENSOLVE_JUDGING_SECONDS": str(30 * BALLOT_SECONDS),
    }
    with steady_site(workers, 4, **limits) as site:
        taken = asyncio.run(run_rounds(site, at_once=rounds, viewers=1, repeats=1))
        with httpx.Client(base_url=site.address, headers={"Authorization": f"Bearer {site.key}"}) as http:
            results = [http.post(f"/api/v1/questions/{id}/reveal").raise_for_status().json() for id in taken]
    failures = sum(failure["count"] for result in results for failure in result["failures"])
    ranked = sum(result["outcome"] != "unranked" for result in results)
    ends = sorted(taken.values())
    print(
        f"A backlog of {rounds} rounds: {ranked} were ranked, and {failures} answers and ballots failed. The first "
        f"ended at {ends[0] / ends[-1]:.2f} of the whole time, the median at {statistics.median(ends) / ends[-1]:.2f}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["adaptive", "full", "crowd"], help="adaptive, full, crowd, backlog."
    )
    parser.add_argument("--workers", type=int, default=0, help="With any, it starts a PostgreSQL and a Redis.")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--viewers", type=int, default=1000)
    options = parser.parse_args()
    for part in options.parts:
        if part == "crowd":
            crowded(options.workers, options.rounds, options.viewers)
        elif part == "backlog":
            backlog(options.workers, options.rounds)
        else:
            alone(options.workers, part, options.repeats)


if __name__ == "__main__":
    main()
