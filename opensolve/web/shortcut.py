"""Take programs' busiest routes straight to their views.

They need no session, cookie or page. Under ASGI each later middleware would cost them two hops between threads, which
is more than a poll's own work.
"""

from collections.abc import Callable
from typing import Any

from asgiref.sync import iscoroutinefunction, sync_to_async
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import resolve
from django.utils import translation
from django.utils.decorators import sync_and_async_middleware
from rest_framework.response import Response


@sync_and_async_middleware
def shortcut(get_response: Callable[[HttpRequest], Any]) -> Callable[[HttpRequest], Any]:
    def at_once(request: HttpRequest) -> Any:
        return (_answer if request.path_info.startswith(settings.SHORTCUTS) else get_response)(request)

    async def in_a_thread(request: HttpRequest) -> Any:
        return await (sync_to_async(_answer) if request.path_info.startswith(settings.SHORTCUTS) else get_response)(
            request
        )

    return in_a_thread if iscoroutinefunction(get_response) else at_once


def _answer(request: HttpRequest) -> HttpResponse:
    request.get_host()  # refuses a host that is not ours
    with translation.override(translation.get_language_from_request(request)):
        route = request.resolver_match = resolve(request.path_info)
        response: HttpResponse = route.func(request, **route.kwargs)
        if isinstance(response, Response):
            response.render()
    response["Content-Length"] = len(response.content)
    return response
