"""An httpx transport whose every connection comes from the guard."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpcore
import httpx

from dsheval.net import proxy
from dsheval.net.guard import PORTS, Guard, Refused, Route, Streams

_ERRORS: tuple[tuple[Any, type[httpx.TransportError]], ...] = (
    ((TimeoutError, httpcore.TimeoutException), httpx.TimeoutException),
    (httpcore.LocalProtocolError, httpx.LocalProtocolError),
    (httpcore.ProtocolError, httpx.RemoteProtocolError),
    ((OSError, httpcore.NetworkError), httpx.NetworkError),
)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        for ours, theirs in _ERRORS:
            if isinstance(error, ours):
                raise theirs(str(error) or "it timed out") from error
        raise


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class GuardedTransport(httpx.AsyncBaseTransport):
    """One connection a request, so that each is checked on its own."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        if url.scheme not in PORTS:
            raise Refused("only http and https addresses are allowed")
        if url.userinfo:
            raise Refused("an address may not hold a user name or password")
        host, port = url.raw_host.decode(errors="replace"), PORTS[url.scheme] if url.port is None else url.port
        target, headers = url.raw_path, request.headers.raw
        try:
            async with asyncio.timeout(request.extensions.get("timeout", {}).get("connect")):
                route = await self._guard.route(url.scheme, host, port)
                if route.via and url.scheme == "http":  # Proxies seldom tunnel to port 80.
                    target = f"http://{proxy.authority(route.targets[0], port)}".encode() + target
                    headers = [*headers, *httpx.Headers(proxy.credentials(route.via)).raw]
                    route = Route((route.via.hostname or "",), route.via.port or PORTS["http"])
                stream = await _secured(await self._guard.connect(route), host if url.scheme == "https" else None)
        except TimeoutError as error:
            raise httpx.ConnectTimeout(f"{host} did not answer") from error
        except OSError as error:
            raise httpx.ConnectError(str(error)) from error
        place = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=port, target=target)
        sent = httpcore.Request(
            request.method, place, headers=headers, content=request.stream, extensions=request.extensions
        )
        try:
            with _translated():
                response = await httpcore.AsyncHTTP11Connection(place.origin, stream).handle_async_request(sent)
        except BaseException:
            await stream.aclose()
            raise
        return httpx.Response(response.status, headers=response.headers, stream=_Body(response, stream))


async def _secured(streams: Streams, name: str | None) -> "_Stream":
    if name:
        try:
            await streams[1].start_tls(_tls(), server_hostname=name)
        except BaseException:
            streams[1].close()
            raise
    return _Stream(*streams)


class _Stream(httpcore.AsyncNetworkStream):
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        async with asyncio.timeout(timeout):
            return await self._reader.read(max_bytes)

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._writer.write(buffer)
        async with asyncio.timeout(timeout):
            await self._writer.drain()

    async def aclose(self) -> None:
        self._writer.transport.abort()

    def get_extra_info(self, info: str) -> None:
        return None


class _Body(httpx.AsyncByteStream):
    def __init__(self, response: httpcore.Response, stream: _Stream) -> None:
        self._response = response
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _translated():
            async for chunk in self._response.aiter_stream():
                yield chunk

    async def aclose(self) -> None:
        await self._response.aclose()
        await self._stream.aclose()
