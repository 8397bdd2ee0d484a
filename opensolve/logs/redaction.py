"""Redact secrets from a log line: the keys that this process holds, and anything that looks like a key."""

import os
import re
from collections.abc import Iterator
from urllib.parse import unquote

from django.conf import settings

from opensolve.logs import context
from opensolve.text.screening.edits import replace
from opensolve.text.screening.secrets import secret_spans

MARK = "[redacted]"
SHORTEST = 8  # shorter keys are not redacted: a placeholder such as "none" or "ollama" is also an ordinary word

_SECRET_NAME = re.compile(r"(?:KEY|SECRET|TOKEN|PASSWORD)$")
_URL_PASSWORD = re.compile(r"(://[^\s:/@]*:)([^\s/]+)(?=@)")
# In each pattern, the first group is the text before the secret.
_SHAPES = [
    _URL_PASSWORD,
    re.compile(r"([?&][\w.-]{1,40}=)[^\s&'\"]+"),
    re.compile(r"(\bBearer |\bwhsec_)[\w.~+/=-]{8,}"),
    re.compile(r"(/(?:setup|invitation|confirm-email|password/reset/key)/)[^\s/'\"]+"),
]


def redact(text: str) -> str:
    for key in sorted({key for key in _held() if len(key) >= SHORTEST}, key=len, reverse=True):
        text = text.replace(key, MARK)
    text = replace(text, ((start, end, MARK) for start, end in secret_spans(text)))
    for shape in _SHAPES:
        text = shape.sub(rf"\1{MARK}", text)
    return text


def _held() -> Iterator[str]:
    yield from (settings.SECRET_KEY, settings.SIGNING_KEY, *settings.ENCRYPTION_KEYS)
    yield from context.process.keys | context.current().keys
    for name, value in os.environ.copy().items():
        if _SECRET_NAME.search(name):
            yield value.strip()
        elif url := _URL_PASSWORD.search(value):
            yield unquote(url[2])
