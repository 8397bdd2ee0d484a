"""The extra logging setup for `serve` and `worker`."""

import logging
import sys
import threading
from typing import Any

from django.conf import settings

logger = logging.getLogger(__name__)


def start() -> None:
    """Log warnings and uncaught errors, which Python would otherwise print without redaction."""
    logging.captureWarnings(True)
    sys.excepthook = _log_crash
    threading.excepthook = lambda crash: _log_crash(crash.exc_type, crash.exc_value, crash.exc_traceback)
    if settings.LOG_FORMAT == "json":  # text is for a terminal, where the progress of rounds would be noise
        for package in ("agents", "arena"):
            logging.getLogger(package).setLevel(logging.INFO)


def _log_crash(*error: Any) -> None:
    if error[0] is not SystemExit:
        logger.critical("An error was not caught", exc_info=error)
