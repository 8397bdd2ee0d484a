"""Start `opensolve` as a fork of a process that has already imported its libraries, which saves two seconds a command.

It is still a process of its own, with its own variables, folder, settings, streams, signals and exit status.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from django.conf import settings
from django.db import connections

from opensolve.cli import main

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.support.preloaded"])
_lock = threading.Lock()  # multiprocessing loses an exit status that two threads read at once


class Fork:
    """As much of `subprocess.Popen` as the tests use. The streams are open files, or their descriptors."""

    def __init__(self, args, *, env, cwd, stdin, stdout, stderr):
        self.args = [str(argument) for argument in args]
        # A Connection is how multiprocessing hands a descriptor to another process.
        streams = [Connection(os.dup(s if isinstance(s, int) else s.fileno())) for s in (stdin, stdout, stderr)]
        self._process = _context.Process(target=_run, args=(self.args, env, cwd, streams))
        with _lock:
            self._process.start()
        self.pid = self._process.pid
        for stream in streams:
            stream.close()

    def poll(self):
        with _lock:
            return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        if not wait([self._process.sentinel], timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(args, env, cwd, streams):
    import tests.support.preloaded  # noqa: F401  # multiprocessing hides a failure to import it

    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
        stream.close()
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv = args
    try:
        main()
    finally:  # a fork ends abruptly, which would leave SQLite's log unmerged
        for connection in connections.all(initialized_only=True) if settings.configured else ():
            connection.close()
