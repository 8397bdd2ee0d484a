"""Keep a server running for each local model that this process calls."""

import secrets
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from agents.local.catalogue import locate
from opensolve.providers.errors import Cause, ProviderError


@dataclass(frozen=True)
class _Server:
    process: subprocess.Popen[str]
    address: str
    api_key: str  # keeps out other users of this machine, and web pages open on it


_servers: dict[str, _Server] = {}
_starting: dict[str, threading.Lock] = {}


def serve(model_id: str) -> tuple[str, str]:
    """The base URL and key of the model's server, which is started if it is not running."""
    with _starting.setdefault(model_id, threading.Lock()):
        server = _servers.get(model_id)
        if server is None or server.process.poll() is not None:
            server = _servers[model_id] = _start(locate(model_id).path)
    return server.address, server.api_key


def _start(file: Path) -> _Server:
    if not file.is_file():
        raise ProviderError(Cause.UNKNOWN_MODEL, f"There is no file {file}.")
    api_key = secrets.token_hex(16)
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("llama_server.py"), file],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,  # Ctrl-C reaches only the worker, whose exit stops the server
        )
        assert process.stdin and process.stdout
        print(api_key, file=process.stdin, flush=True)
        for line in process.stdout:
            if line.startswith("http://"):
                return _Server(process, f"{line.strip()}/v1", api_key)
        process.communicate()
        log.seek(0)
        reason = log.read().strip()[-400:]
    if "libgomp" in reason:
        reason = "The system library libgomp is missing. On Debian and Ubuntu: apt-get install libgomp1"
    raise ProviderError(Cause.UNAVAILABLE, f"The local runtime did not start. {reason}", retry=False)
