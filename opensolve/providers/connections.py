"""How httpx reaches a provider: HTTP/1.1 by h11, on asyncio's sockets, which stay open for the next call.

httpx's own transport looks through all its connections whenever a request starts or ends, and takes several times as
long to open one. With hundreds of calls in flight, that is most of what a call costs.
"""

import asyncio
import ssl
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from functools import cached_property, partial
from typing import cast

import h11
import httpx

IDLE_SECONDS = 5.0  # as long as the least patient servers keep their end open
MAX_HEAD_BYTES = 100 * 1024


class Connection(asyncio.Protocol):
    """It carries one exchange at a time."""

    def __init__(self) -> None:
        self._http = h11.Connection(h11.CLIENT, MAX_HEAD_BYTES)
        self._news = asyncio.Event()
        self._fault: Exception | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self._http.our_state is h11.IDLE:  # such as a 408, which must not pass for the next request's reply
            self.close()
        else:
            self._http.receive_data(data)
            self._news.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._fault = exc
        if exc is None:
            self._http.receive_data(b"")
        self._news.set()

    @property
    def is_open(self) -> bool:
        return not self._socket.is_closing()

    def close(self) -> None:
        self._socket.abort()

    async def ask(self, request: httpx.Request) -> h11.Response:
        body = await request.aread()
        try:
            head = h11.Request(method=request.method, target=request.url.raw_path, headers=request.headers.raw)
            events = head, h11.Data(body), h11.EndOfMessage()
            self._socket.write(b"".join(self._http.send(event) or b"" for event in events))
        except h11.LocalProtocolError as error:
            raise httpx.LocalProtocolError(str(error)) from None
        while isinstance(event := await self.next_event(), h11.InformationalResponse):
            pass
        return cast(h11.Response, event)

    async def next_event(self) -> object:
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA:
                if self._fault:
                    raise httpx.ReadError(str(self._fault))
                self._news.clear()
                await self._news.wait()
        except h11.RemoteProtocolError as error:
            cut_off = self._http.their_state is h11.ERROR and self._http.trailing_data == (b"", True)
            raise httpx.RemoteProtocolError("The server closed the connection." if cut_off else str(error)) from None
        return event

    def reset(self) -> bool:
        """Make ready for another exchange, if this one was read to its end and nothing came after it."""
        is_done = self._http.our_state is h11.DONE and self._http.their_state is h11.DONE
        if not is_done or self._http.trailing_data != (b"", False) or self._socket.get_write_buffer_size():
            return False
        self._http.start_next_cycle()
        return True


Idle = dict[Connection, asyncio.TimerHandle]  # each with the timer that will close it; the latest last


class Transport(httpx.AsyncBaseTransport):
    """Use it on one event loop. Of httpx's timeouts, it keeps only the one for connecting."""

    def __init__(self) -> None:
        self._idle: defaultdict[tuple[str, bytes], Idle] = defaultdict(dict)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        idle = self._idle[request.url.scheme, request.url.netloc]
        connection = _take(idle) or await self._connect(request)
        try:
            head = await connection.ask(request)
        except BaseException:
            connection.close()
            raise
        body = _Body(connection, partial(_put_back, idle, connection))
        return httpx.Response(head.status_code, headers=head.headers.raw_items(), stream=body)

    async def aclose(self) -> None:
        for idle in self._idle.values():
            while connection := _take(idle):
                connection.close()

    async def _connect(self, request: httpx.Request) -> Connection:
        url = request.url
        if url.scheme not in ("http", "https"):
            raise httpx.UnsupportedProtocol("The address must start with http:// or https://.")
        try:
            tls, usual_port = (self._tls, 443) if url.scheme == "https" else (None, 80)
            async with asyncio.timeout(request.extensions["timeout"]["connect"]):
                _, connection = await asyncio.get_running_loop().create_connection(
                    Connection, url.raw_host.decode(), url.port or usual_port, ssl=tls, happy_eyeballs_delay=0.25
                )
        except TimeoutError:
            raise httpx.ConnectTimeout("") from None
        except (OSError, UnicodeError) as error:
            raise httpx.ConnectError(str(error)) from None
        return connection

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()


class _Body(httpx.AsyncByteStream):
    def __init__(self, connection: Connection, on_close: Callable[[], None]) -> None:
        self._connection, self._on_close = connection, on_close

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while isinstance(event := await self._connection.next_event(), h11.Data):
            yield bytes(event.data)

    async def aclose(self) -> None:
        self._on_close()


def _take(idle: Idle) -> Connection | None:
    while idle:
        connection, timer = idle.popitem()
        timer.cancel()
        if connection.is_open:
            return connection
    return None


def _put_back(idle: Idle, connection: Connection) -> None:
    def expire() -> None:
        del idle[connection]
        connection.close()

    if connection.is_open and connection.reset():
        idle[connection] = asyncio.get_running_loop().call_later(IDLE_SECONDS, expire)
    else:
        connection.close()
