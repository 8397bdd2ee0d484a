"""The JSON and text log formatters. OPENSOLVE_LOG_FORMAT chooses between them."""

import json
import logging
from datetime import UTC, datetime

from opensolve.logs import context
from opensolve.logs.redaction import redact
from opensolve.text.untrusted import printable


class Json(logging.Formatter):
    """Formats each record, with any traceback, as a JSON object on one line."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **_facts(record),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps({name: redact(value) if isinstance(value, str) else value for name, value in line.items()})


class Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        facts = "".join(f" {name}={value}" for name, value in _facts(record).items())
        return f"{self.formatTime(record)} {record.levelname} {record.name}: {record.getMessage()}{facts}"

    def format(self, record: logging.LogRecord) -> str:
        return redact(printable(super().format(record)))


def _facts(record: logging.LogRecord) -> dict[str, object]:
    facts = context.current().facts | getattr(record, "facts", {})
    return {name: value if isinstance(value, int | float | None) else str(value) for name, value in facts.items()}
