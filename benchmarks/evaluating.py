"""How long `POST /evaluate` takes on a real site, as a ratio to its slowest reviewer, alone and with many at once."""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from itertools import chain
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.wire import message, read_message, stream_reply
from tests.support.processes import Install

PLAN = json.loads((Path(__file__).parents[1] / "examples/plan.json").read_text())
REVIEW = json.dumps({"verdict": "approve", "findings": [{"severity": "minor", "step": 1, "summary": "Take care."}]})


async def reviewer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, seconds: float) -> None:
    try:
        while await read_message(reader):
            await stream_reply(writer, [REVIEW], seconds)
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def evaluate(address: str, key: str, number: int) -> float:
    site, began = urlsplit(address), time.perf_counter()
    reader, writer = await asyncio.open_connection(site.hostname, site.port)
    headers = f"Host: {site.netloc}", f"Authorization: Bearer {key}", "Content-Type: application/json"
    writer.write(
        message("POST /evaluate HTTP/1.1", json.dumps(PLAN | {"task": f"{PLAN['task']} ({number})"}), *headers)
    )
    _, body = await read_message(reader)
    writer.close()
    assert json.loads(body).get("decision") == "proceed", body
    return time.perf_counter() - began


async def measure(install: Install, seconds: float, at_once: int, pause: float) -> None:
    server = await asyncio.start_server(lambda *ends: reviewer(*ends, seconds), "127.0.0.1", backlog=1000)
    common = {"runtime": "openai-compatible", "roles": ["review"], "input_price": 1, "output_price": 5}
    common["base_url"] = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    install.load(*({"name": name, "model": name, "lab": name, **common} for name in ("romeo", "sierra", "tango")))
    key = install.output("token", "caller").strip()
    with install.serving() as site:
        for count, repeats in ((1, 10), (at_once, 5)):
            bursts = []
            for _ in range(repeats + 1):
                await asyncio.sleep(pause)
                bursts.append(await asyncio.gather(*(evaluate(site.address, key, n) for n in range(count))))
            ratios = [[taken / seconds for taken in burst] for burst in bursts[1:]]  # the first warms the site up
            typical, slowest = statistics.median(chain(*ratios)), statistics.median(map(max, ratios))
            print(f"{count} at once: median {typical:.2f} times the reviewer, slowest of a burst {slowest:.2f}")
    await asyncio.sleep(0.2)  # for the reviewers to see that the site has closed its connections


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1, help="That each reviewer takes.")
    parser.add_argument("--at-once", type=int, default=50)
    parser.add_argument("--pause", type=float, default=0, help="Seconds before each burst. Idle connections last 5.")
    parser.add_argument("--postgres", nargs=2, default=["", ""], metavar=("DATABASE_URL", "REDIS_URL"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        install = Install(Path(folder), DATABASE_URL=options.postgres[0], REDIS_URL=options.postgres[1])
        install.variables["OPENSOLVE_EVALUATIONS_PER_HOUR"] = "100000"
        asyncio.run(measure(install, options.seconds, options.at_once, options.pause))


if __name__ == "__main__":
    main()
