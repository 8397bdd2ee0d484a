"""What is refused in a request's address and headers, before Django or a database can fail on it."""

import codecs
from typing import Any

from django.utils.http import parse_header_parameters

MAX_ADDRESS = 32 * 1024

# Django would read the query string with any of Python's codecs. These fail, or give half a surrogate pair.
_NOT_CHARSETS = {"base64", "bz2", "hex", "quopri", "rot-13", "uu", "zlib"}
_NOT_CHARSETS |= {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}


def fault_in_head(scope: dict[str, Any]) -> tuple[int, str] | None:
    """A status, and the reason for it."""
    path, query = scope["path"], scope.get("query_string", b"")
    if len(path) + len(query) > MAX_ADDRESS:
        return 414, f"The address is longer than {MAX_ADDRESS:,} characters."
    if "\x00" in path:
        return 404, "No address holds a NUL character."
    if path.startswith("/admin/") and b"%00" in query:  # its filters go to the database as they are
        return 400, "The address holds a NUL character."
    kinds = b",".join(value for name, value in scope["headers"] if name == b"content-type")
    if not _is_readable(kinds.decode("latin-1")):
        return 415, "The Content-Type cannot be read. Send UTF-8."
    return None


def _is_readable(content_type: str) -> bool:
    try:
        charset = parse_header_parameters(content_type)[1].get("charset", "utf-8")
    except (LookupError, ValueError):
        return False
    try:
        return codecs.lookup(charset).name not in _NOT_CHARSETS
    except LookupError:
        return True  # Django then reads UTF-8
    except ValueError:
        return False
