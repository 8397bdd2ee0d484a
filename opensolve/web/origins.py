"""Check a websocket's Origin. Browsers send cookies from any site, which could otherwise read a private round."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from opensolve.web.request_limits import Application, Receive, Send


def require_same_origin(sockets: Application) -> Application:
    async def checked(scope: dict[str, Any], receive: Receive, send: Send) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        origin = headers.get(b"origin")  # only browsers send an Origin, and only they carry a victim's cookies
        allowed = origin is None or _is_ours(origin, headers.get(b"host", ""))
        await (sockets if allowed else refuse)(scope, receive, send)

    return checked


async def refuse(scope: dict[str, Any], receive: Receive, send: Send) -> None:
    await receive()
    await send({"type": "websocket.close"})


def _is_ours(origin: str, host: str) -> bool:
    site, name = urlsplit(settings.SITE_URL), split_domain_port(host)[0]
    if origin and origin == settings.SITE_URL:  # accepted whatever Host header a proxy sends
        return True
    # Anyone on the network can forge a page at the http address of an https site.
    schemes = ["https"] if (site.scheme, site.hostname) == ("https", name) else ["https", "http"]
    return validate_host(name, settings.ALLOWED_HOSTS) and origin in [f"{scheme}://{host}" for scheme in schemes]
