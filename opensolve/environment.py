"""Read and check the environment variables behind the settings."""

import os
import re
import secrets
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from filelock import FileLock

from opensolve import paths
from opensolve.errors import Refusal


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def number(name: str, default: int, *, least: int = 1, most: int = 10**9) -> int:
    value = text(name) or str(default)
    if not (value.isdecimal() and least <= int(value) <= most):
        raise Refusal(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)


def dollars(name: str, default: int) -> Decimal:
    value = text(name) or str(default)
    if not re.fullmatch(r"\$?(\d{1,9}|\d{0,9}\.\d{1,9})", value):
        raise Refusal(f"{name} must be an amount in US dollars, such as 2.50, not {value!r}.")
    return Decimal(value.removeprefix("$"))


def choice(name: str, *choices: str) -> str:
    """The first choice is the default."""
    value = text(name).lower() or choices[0]
    if value not in choices:
        raise Refusal(f"{name} must be {' or '.join(choices)}, not {value!r}.")
    return value


def url(name: str, *schemes: str) -> str:
    value = text(name)
    if value and not value.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise Refusal(f"{name} must start with {schemes[0]}://.")
    try:
        _ = urlsplit(value).port
    except ValueError:
        raise Refusal(f"{name} is not a valid URL. Percent-encode any special characters in a password.") from None
    return value


def services() -> tuple[str, str]:
    """The addresses of PostgreSQL and Redis: both, or neither."""
    database, redis = url("DATABASE_URL", "postgresql", "postgres"), url("REDIS_URL", "redis", "rediss")
    if bool(database) != bool(redis):
        given, missing = ("DATABASE_URL", "REDIS_URL") if database else ("REDIS_URL", "DATABASE_URL")
        raise Refusal(f"{given} is set but {missing} is not. Set both for production, or neither to run embedded.")
    return database, redis


def database(address: str, home: Path) -> dict[str, Any]:
    if address:
        config: dict[str, Any] = dict(dj_database_url.parse(address, conn_health_checks=True))
        pool = {"min_size": 1, "max_size": number("OPENSOLVE_DATABASE_CONNECTIONS", 16)}
        config["OPTIONS"] = {"pool": pool, "connect_timeout": 5} | config.get("OPTIONS", {})
        return config
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": home / "opensolve.sqlite3",
        # Writers queue for the lock at the start of a transaction, where waiting cannot deadlock.
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        },
    }


def home() -> Path:
    folder = paths.data_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"Cannot use {folder} as the data folder ({error.strerror}). Set OPENSOLVE_HOME.") from None
    return folder


def secret_key(home: Path) -> str:
    if given := text("OPENSOLVE_SECRET_KEY"):
        return given
    file = home / "secret_key"
    try:
        with FileLock(home / "secret_key.lock"):
            file.touch(mode=0o600)
            if not file.read_text():
                file.write_text(secrets.token_urlsafe(50))
            return file.read_text().strip()
    except OSError as error:
        raise Refusal(f"Cannot write to the data folder {home} ({error.strerror}). Set OPENSOLVE_HOME.") from None
