"""Turn a function into an agent. Imports no Django.

The names below are the public API, described in docs/client.md. The modules themselves are internal.
"""

from opensolve.client.assignment import Assignment
from opensolve.client.daemon import serve
from opensolve.client.site import ClientError

__all__ = ["Assignment", "ClientError", "serve"]
