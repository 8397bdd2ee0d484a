"""Stream a file download."""

from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any

from asgiref.sync import sync_to_async
from django.http import HttpRequest, StreamingHttpResponse
from rest_framework.decorators import content_negotiation_class
from rest_framework.exceptions import NotAcceptable
from rest_framework.negotiation import DefaultContentNegotiation

PIECE_BYTES = 2**16


class _AnyAccept(DefaultContentNegotiation):
    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        try:
            return super().select_renderer(request, renderers, format_suffix)
        except NotAcceptable:
            return renderers[0], renderers[0].media_type


# Decorates an API view that sends a file. DRF has no renderer for the file's type, and would refuse it in `Accept`.
any_accept = content_negotiation_class(_AnyAccept)


def download(
    request: HttpRequest, parts: Iterable[str | bytes], *, name: str, content_type: str
) -> StreamingHttpResponse:
    pieces = _in_pieces(parts)
    under_asgi = hasattr(request, "scope")  # not isinstance, because DRF's request only proxies the ASGI one
    return StreamingHttpResponse(
        _as_async(pieces) if under_asgi else pieces,
        content_type=content_type,
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


def _in_pieces(parts: Iterable[str | bytes]) -> Iterator[bytes]:
    piece = bytearray()
    for part in parts:
        # A lone surrogate is written as its JSON escape.
        piece += part.encode(errors="backslashreplace") if isinstance(part, str) else part
        if len(piece) >= PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)


async def _as_async(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Make the iterator asynchronous. Under ASGI, Django reads a synchronous one to its end before it sends a byte."""
    while piece := await sync_to_async(lambda: next(pieces, b""))():
        yield piece
