"""Send a file while it is being written."""

from collections.abc import AsyncIterator, Iterable, Iterator

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, StreamingHttpResponse

PIECE_BYTES = 2**16


def download(
    request: HttpRequest, parts: Iterable[str | bytes], *, name: str, content_type: str
) -> StreamingHttpResponse:
    pieces = _in_pieces(parts)
    return StreamingHttpResponse(
        _one_at_a_time(pieces) if isinstance(request, ASGIRequest) else pieces,
        content_type=content_type,
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


def _in_pieces(parts: Iterable[str | bytes]) -> Iterator[bytes]:
    piece = bytearray()
    for part in parts:
        # Half a surrogate pair becomes JSON's own escape for it.
        piece += part.encode(errors="backslashreplace") if isinstance(part, str) else part
        if len(piece) >= PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)


async def _one_at_a_time(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, Django reads an ordinary iterator to its end before it sends a byte."""
    while piece := await sync_to_async(lambda: next(pieces, b""))():
        yield piece
