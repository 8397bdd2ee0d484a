"""Take programs' busiest routes straight to their views.

They need no session, cookie or page, so they skip all middleware but the security headers. And where Django would start
a thread for the request and hop to it again and again, which is more than a poll's own work, they take one hop.
"""

import asyncio
import contextvars
from typing import IO, Any

from django.conf import settings
from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.middleware.security import SecurityMiddleware
from django.urls import resolve
from django.utils import translation
from rest_framework.response import Response

from opensolve import threads
from opensolve.web.request_limits import Application, Receive, Send


def with_shortcuts(site: Application) -> Application:
    direct = _Shortcut()

    async def application(scope: dict[str, Any], receive: Receive, send: Send) -> None:
        await (direct.handle if scope["path"].startswith(settings.SHORTCUTS) else site)(scope, receive, send)

    return application


class _Shortcut(ASGIHandler):
    """It reads the request and sends the reply. All between runs in one thread, as under WSGI."""

    def load_middleware(self, is_async: bool = False) -> None:
        self._middleware_chain = SecurityMiddleware(convert_exception_to_response(_answer))

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        pool = threads.pool if scope["path"].startswith(settings.SLOW_SHORTCUTS) else threads.few
        # In an empty context, so that the thread keeps nothing of one request for the next.
        response = pool.submit(contextvars.Context().run, self._respond, scope, body)
        await self.send_response(await asyncio.wrap_future(response), send)

    def _respond(self, scope: dict[str, Any], body: IO[bytes]) -> HttpResponseBase:
        with body:
            signals.request_started.send(sender=type(self), scope=scope)
            request, refusal = self.create_request(scope, body)
            response = self.get_response(request) if request else refusal
            assert response is not None
            response.close()  # which gives the database connection back
        return response


def _answer(request: HttpRequest) -> HttpResponse:
    request.get_host()  # refuses a host that is not ours
    with translation.override(translation.get_language_from_request(request)):
        route = request.resolver_match = resolve(request.path_info)
        response: HttpResponse = route.func(request, **route.kwargs)
        if isinstance(response, Response):
            response.render()
    response["Content-Length"] = len(response.content)
    return response
