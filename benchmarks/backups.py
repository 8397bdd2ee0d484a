"""Time and peak memory of `opensolve backup` and `restore`, on a database of simulated ballots."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.refit import BALLOTS_PER_ROUND, fill, in_a_new_process


def measure(label: str, *arguments: str | Path, **variables: str) -> None:
    started = time.perf_counter()
    command = [sys.executable, "-m", "opensolve", *arguments]
    process = subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"{label}: {seconds:.0f} s, {cpu:.0f} s of CPU, {usage.ru_maxrss * 1024 / 1e6:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ballots", type=int, default=1_000_000)
    parser.add_argument("--postgres", nargs=2, metavar=("DATABASE_URL", "REDIS_URL"), help="an empty database")
    options = parser.parse_args()
    keys = {f"OPENSOLVE_{name}_KEY": os.urandom(32).hex() for name in ("SECRET", "ENCRYPTION", "SIGNING")}
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"DJANGO_SETTINGS_MODULE": "opensolve.settings", "OPENSOLVE_HOME": f"{folder}/first"}
        os.environ |= {"DATABASE_URL": "", "REDIS_URL": "", **keys}
        in_a_new_process(fill, options.ballots // BALLOTS_PER_ROUND, 50)
        measure("Backup of SQLite", "backup", file := Path(folder, "site.zip"))
        print(f"The file: {file.stat().st_size / 1e6:.0f} MB")
        measure("Restore to SQLite", "restore", file, OPENSOLVE_HOME=f"{folder}/second")
        if options.postgres:
            servers = dict(zip(("DATABASE_URL", "REDIS_URL"), options.postgres, strict=True))
            measure("Restore to PostgreSQL", "restore", file, **servers)
            measure("Backup of PostgreSQL", "backup", Path(folder, "again.zip"), **servers)


if __name__ == "__main__":
    main()
