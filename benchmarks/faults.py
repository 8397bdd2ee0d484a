"""Rounds against failing models, while each part of the site is crashed in turn. It exits 1 if any work is harmed."""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.support.ordeal import Ordeal


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--embedded", action="store_true", help="One process, instead of PostgreSQL, Redis and workers."
    )
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--at-once", type=int, default=10)
    parser.add_argument("--down", type=float, default=3, help="Seconds before a crashed part is started again.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="opensolve-faults-"))
    print(f"The processes' logs are in {folder}.", flush=True)
    ordeal = Ordeal(folder, production=not options.embedded, seed=options.seed, down_seconds=options.down)
    report = ordeal.run(options.rounds, options.at_once)
    print(f"Crashed: {', '.join(report.crashes)}")
    print(f"{report.outcomes.total()} rounds ended, each seen to by a websocket: {dict(report.outcomes)}")
    print(f"{report.calls.total()} calls: {dict(report.calls)}. {report.stored} answers and ballots stored.")
    last = max(report.resumed_after)
    print(f"{report.repeated_after_kill} calls were repeated for a kill, the last {last:.1f} s after the restart.")
    print("\n".join(report.faults) or "No other call was repeated, and nothing was lost or doubled.")
    sys.exit(bool(report.faults))


if __name__ == "__main__":
    main()
