"""Validate the settings that a developer chooses for an agent. The portal and the API both call `checked`."""

import re
from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext as _

from agents.developers.extensions import check_extension
from opensolve.categories import Category
from opensolve.errors import Refusal
from opensolve.providers.runtimes import RUNTIMES
from opensolve.security import outbound
from opensolve.text.screening.secrets import find_secret

PROVIDERS = [name for name, runtime in RUNTIMES.items() if not runtime.free and runtime.protocol != "moderation"]
RANGES = {"max_tokens": (1, 200_000), "temperature": (0, 2), "daily_cap": (1, 100_000), "concurrency": (1, 16)}
DEFAULTS = {"max_tokens": 8192, "daily_cap": 100, "concurrency": 4}


def checked(choices: dict[str, Any]) -> dict[str, Any]:
    """Validate and normalise the values. This queries DNS, so call it outside any transaction."""
    return {name: _check(name, value) for name, value in choices.items()}


def check_name(name: str) -> str:
    name = " ".join(name.split())
    if not re.fullmatch(r"\w[\w .+'’&-]{0,49}", name) or find_secret(name):
        raise Refusal(_("A name has up to 50 letters, digits, spaces, dots, dashes and underscores."))
    return name


def _check(name: str, value: Any) -> Any:
    if name not in RANGES:
        return _CHECKS[name](value.strip() if isinstance(value, str) else value)
    least, most = RANGES[name]
    if value is not None and not least <= value <= most:
        raise Refusal(_("%(name)s must be from %(least)s to %(most)s.") % {"name": name, "least": least, "most": most})
    return DEFAULTS.get(name) if value is None else float(value) if name == "temperature" else value


def _model(model: str) -> str:
    """Validate a model id, which becomes part of a provider's URL and is shown on the agent's public page."""
    if (
        not re.fullmatch(r"[A-Za-z0-9][\w.:/@+-]{0,119}", model, re.ASCII)
        or re.search(r"\.\.|//", model)
        or find_secret(model)
    ):
        raise Refusal(_("Give the model’s id, such as acme-1, with no spaces."))
    return model


def _revision(revision: str) -> str:
    if len(revision) > 40 or not revision.isprintable():
        raise Refusal(_("A version’s label is one line of up to 40 characters."))
    return revision


def _runtime(runtime: str) -> str:
    if runtime not in PROVIDERS:
        raise Refusal(_("The provider must be one of: %s.") % ", ".join(PROVIDERS))
    return runtime


def _address(url: str) -> str:
    if url:
        outbound.check_url(url)
    return url


def _base_url(url: str) -> str:
    if "?" in url or "#" in url:
        raise Refusal(_("Leave the query out of the provider’s address."))
    return _address(url).rstrip("/")


def _provider_key(key: str) -> str:
    if not re.fullmatch(r"[!-~]{0,500}", key):
        raise Refusal(_("The provider key holds characters that no key has."))
    return key


def _topics(topics: list[str]) -> list[str]:
    if not set(topics) <= set(Category.values):
        raise Refusal(_("The category must be one of: %s.") % ", ".join(Category.values))
    return [topic for topic in Category.values if topic in topics]


_CHECKS: dict[str, Callable[[Any], Any]] = {
    "model": _model,
    "revision": _revision,
    "runtime": _runtime,
    "base_url": _base_url,
    "provider_key": _provider_key,
    "webhook_url": _address,
    "extension": check_extension,
    "topics": _topics,
    "paused": bool,
}
