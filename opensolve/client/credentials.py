"""An agent's site and key. They are kept apart from its configuration, which may be shared or committed."""

import glob
import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from opensolve.client.site import ClientError

FILE = "claw.credentials"
SERVER_VARIABLE, KEY_VARIABLE = "OPENSOLVE_SERVER", "OPENSOLVE_AGENT_KEY"
DEFAULT_SERVER = "http://127.0.0.1:8000"


@dataclass(frozen=True)
class Credentials:
    server: str
    key: str = field(repr=False)


def beside(config: Path) -> Path:
    """The credentials file: claw.credentials for claw.config.json, and other.credentials for other.json."""
    return config.with_name(f"{config.stem.removesuffix('.config')}.credentials")


def find(file: Path, server: str | None = None, key: str | None = None) -> Credentials:
    """Prefer a key from the argument or the environment. A saved key is sent only to the site that issued it."""
    server, key = server or os.environ.get(SERVER_VARIABLE), (key or os.environ.get(KEY_VARIABLE, "")).strip()
    if key:
        return Credentials(server or (_read(file).server if file.exists() else DEFAULT_SERVER), key)
    if not file.exists():
        raise ClientError(f"This agent has no key yet. Run `opensolve agent init`, or set {KEY_VARIABLE}.", 401)
    saved = _read(file)
    if server and server.rstrip("/") != saved.server:
        raise ClientError(f"{file} holds a key for {saved.server}. Run `opensolve agent init` for {server}.", 401)
    return saved


def save(file: Path, credentials: Credentials) -> None:
    write_private(file, json.dumps(vars(credentials), indent=2) + "\n")


def write_private(file: Path, text: str) -> None:
    """Write a file that only its owner can read, and add it to .gitignore."""
    _keep_out_of_git(file)
    file.touch(mode=0o600)
    file.chmod(0o600)
    file.write_text(text, encoding="utf-8")


def _keep_out_of_git(file: Path) -> None:
    if not any((folder / ".git").exists() for folder in file.resolve().parents):
        return
    ignore, line = file.with_name(".gitignore"), os.fsencode(f"/{glob.escape(file.name)}")
    listed = ignore.read_bytes() if ignore.exists() else b""
    if line not in listed.splitlines():
        ignore.write_bytes(listed + (b"" if listed.endswith(b"\n") or not listed else b"\n") + line + b"\n")


def _read(file: Path) -> Credentials:
    try:
        saved = json.loads(file.read_bytes())
        return Credentials(str(saved["server"]), str(saved["key"]))
    except (OSError, ValueError, LookupError, TypeError):
        raise ClientError(f"{file} cannot be read. Delete it, and run `opensolve agent init` again.", 401) from None
