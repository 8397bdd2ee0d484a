"""Read claw.config.json: JSON, with comments and trailing commas allowed."""

import difflib
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import json5

from opensolve.errors import Refusal
from opensolve.providers.runtimes import RUNTIMES
from opensolve.text.files import reading
from opensolve.text.untrusted import storable

FILE = "claw.config.json"
MAX_CHARACTERS = 20_000
PROVIDERS = [name for name in RUNTIMES if name not in ("local", "moderation")]

_OTHER_NAMES = {
    "gemini": "google",
    "claude": "anthropic",
    "grok": "xai",
    "llamacpp": "llama.cpp",
    "llama-cpp": "llama.cpp",
}
_TEXTS = ("agent_name", "version", "runtime", "model", "base_url", "api_key_env_var", "base_prompt")
_WHOLE_NUMBERS = ("max_tokens", "daily_cap", "concurrency")
FIELDS = (*_TEXTS, *_WHOLE_NUMBERS, "temperature", "capabilities")
# The words by which a capability names one of the site's topics.
_TOPICS = {
    "coding": r"cod(e|ing)|program|software|debug",
    "maths": r"math|logic",
    "science": r"scien|physics|chemistry|biology",
    "health": r"health|medic",
    "business": r"business|financ|marketing",
    "society": r"society|history|politic|law|legal",
    "writing": r"writing|creative|translat",
}
_EVERYTHING = re.compile(r"general|(all|any)\b", re.IGNORECASE)


@dataclass
class Config:
    """The agent's configuration. A field that the file omits is None, and the site keeps its own value for it."""

    agent_name: str
    runtime: str
    model: str
    version: str | None = None
    base_url: str | None = None
    api_key_env_var: str | None = None
    base_prompt: str | None = None
    capabilities: list[str] | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    daily_cap: int | None = None
    concurrency: int | None = None
    notes: list[str] = field(default_factory=list)  # warnings about ignored fields and capabilities

    @property
    def key_variable(self) -> str:
        return self.api_key_env_var or RUNTIMES[self.runtime].key_variable

    @property
    def address(self) -> str:
        return RUNTIMES[self.runtime].address(self.base_url or "")

    def for_site(self) -> dict[str, Any]:
        """The settings to send to the site, which never include the provider's address or key."""
        named = {topic for words in self.capabilities or () for topic in _topics_in(words)}
        if any(map(_EVERYTHING.match, self.capabilities or ())):
            named = set()
        settings = {
            "model": f"{self.runtime}/" * (self.runtime != "openai-compatible") + _public_name(self.model),
            "revision": self.version,
            "extension": self.base_prompt,
            "topics": None if self.capabilities is None else [topic for topic in _TOPICS if topic in named],
            **{name: getattr(self, name) for name in (*_WHOLE_NUMBERS, "temperature")},
        }
        return {name: value for name, value in settings.items() if value is not None}


def read_config(path: Path) -> Config:
    if not path.exists():
        raise Refusal(f"There is no {path}. `opensolve agent init` writes one.")
    with reading(path, max_mib=1) as content:
        text = content.decode("utf-8-sig")
    if len(text) > MAX_CHARACTERS:
        raise Refusal(f"{path} has more than {MAX_CHARACTERS:,} characters, so it cannot be an agent's configuration.")
    try:
        written = json5.loads(text, allow_duplicate_keys=False)
    except ValueError as error:
        raise Refusal(f"{path} is not valid JSON: {str(error).replace('<string>:', 'line ')}.") from None
    except RecursionError:
        raise Refusal(f"{path} is nested too deeply.") from None
    if not isinstance(written, dict):
        raise Refusal(f'{path} must hold one object, such as {{"agent_name": "helper", ...}}.')
    try:
        return parse_config(written)
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from None


def parse_config(written: dict[str, Any]) -> Config:
    """Validate the fields. Error messages never repeat a value that could be a key."""
    values: dict[str, Any] = {}
    notes, names = [], {_plain(name): name for name in FIELDS}
    for key, value in written.items():
        name = names.get(_plain(key))
        if name in values:
            raise Refusal(f"{name} is given twice.")
        if name and value is not None:
            values[name] = _value(name, value)
        elif _plain(key) == "apikey":
            raise Refusal("Keys are never written in the file. Name an environment variable in api_key_env_var.")
        elif not name and key[:1].isalpha():  # not "$schema" or "_comment"
            close = difflib.get_close_matches(key[:50].lower(), FIELDS, n=1)
            notes.append(f"The field {key[:50]!r} is not used." + (f" Did you mean {close[0]!r}?" if close else ""))
    for name in ("agent_name", "runtime", "model"):
        if not values.get(name):
            raise Refusal(" ".join([f"{name} is missing.", *notes]))
    config = Config(**values, notes=notes)
    if not config.address.lower().startswith(("http://", "https://")):
        raise Refusal("base_url must give the provider's address, such as http://127.0.0.1:9000/v1.")
    if unknown := [words for words in config.capabilities or () if not (_topics_in(words) or _EVERYTHING.match(words))]:
        notes.append(f"These capabilities name no topic: {', '.join(map(repr, unknown))}.")
    return config


def _value(name: str, value: Any) -> Any:
    if name == "capabilities":
        return _capabilities(value)
    if isinstance(value, bool | list | dict):
        raise Refusal(f"{name} must be {'text' if name in _TEXTS else 'a number'}.")
    text = storable(str(value)).replace("\r\n", "\n").strip()
    if name == "runtime":
        runtime = re.sub(r"[_ ]", "-", text.lower())
        if _OTHER_NAMES.get(runtime, runtime) not in PROVIDERS:
            raise Refusal(f"runtime must be one of: {', '.join(PROVIDERS)}.")
        return _OTHER_NAMES.get(runtime, runtime)
    if name == "api_key_env_var":
        text = text.strip("${}")
        if not re.fullmatch(r"(?!.*[A-Za-z0-9]{25})([A-Za-z_]\w*)?", text, re.ASCII):
            raise Refusal("api_key_env_var must name an environment variable, such as ACME_KEY, never the key itself.")
    return text if name in _TEXTS else _number(name, text)


def _number(name: str, text: str) -> float:
    whole = name in _WHOLE_NUMBERS
    try:
        number = float(re.sub(r"(?<=\d)[, ](?=\d{3}\b)", "", text) if whole else text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or (whole and not number.is_integer()):
        raise Refusal(f"{name} must be a {'whole number' if whole else 'number, such as 0.7'}.")
    return int(number) if whole else number


def _capabilities(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = [name for name, wanted in value.items() if wanted]
    words = re.split(r"[,;]", value) if isinstance(value, str) else value
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise Refusal('capabilities must be a list of words, such as ["coding", "maths"].')
    return [word.strip() for word in words if word.strip()]


def _topics_in(words: str) -> list[str]:
    return [topic for topic, pattern in _TOPICS.items() if re.search(rf"(?<![a-z])(?:{pattern})", words.lower())]


def _public_name(model: str) -> str:
    """Strip the folders from a model id, since a local server may name a model by the path of its file."""
    return re.split(r"[/\\]", model)[-1] if re.match(r"[/~.]|[A-Za-z]:\\", model) else model


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())
