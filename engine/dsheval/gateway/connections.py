"""Kept-alive HTTP connections to a provider."""

import ipaddress
import ssl
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from functools import cache

import httpx

from dsheval import __version__
from dsheval.net.proxy import proxy_for

CONNECT_SECONDS = 20
_parsed = cache(httpx.URL)


class Connections:
    """One bare transport for each call in flight.

    A shared pool rescans all its connections for every request, and a client would keep cookies between trials.
    """

    def __init__(self, silence: float) -> None:
        self._extensions = {"timeout": httpx.Timeout(silence, connect=CONNECT_SECONDS).as_dict()}
        self._idle: dict[str, list[httpx.AsyncBaseTransport]] = defaultdict(list)

    @asynccontextmanager
    async def stream(
        self, url: str, headers: dict[str, str], content: bytes | None, stand_in: httpx.AsyncBaseTransport | None = None
    ) -> AsyncIterator[httpx.Response]:
        """POST the content, or GET if there is none."""
        idle = [stand_in] if stand_in else self._idle[url]
        transport = idle.pop() if idle else _transport(_parsed(url))
        headers = {"user-agent": f"dsheval/{__version__}", **headers}
        method = "GET" if content is None else "POST"
        request = httpx.Request(method, _parsed(url), headers=headers, content=content, extensions=self._extensions)
        try:
            async with aclosing(await transport.handle_async_request(request)) as response:
                yield response
        finally:
            idle.append(transport)

    async def aclose(self) -> None:
        for transports in self._idle.values():
            while transports:
                await transports.pop().aclose()


def _transport(url: httpx.URL) -> httpx.AsyncHTTPTransport:
    port = url.port or (443 if url.scheme == "https" else 80)
    try:
        proxy = None if _is_local(url.host) else proxy_for(url.scheme, url.host, port)
    except ConnectionError as error:
        raise httpx.ProxyError(str(error)) from None
    # Loading the trusted certificates takes 20 ms, and plain HTTP needs none.
    verify = _trusted() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return httpx.AsyncHTTPTransport(verify=verify, proxy=proxy.geturl() if proxy else None)


@cache
def _trusted() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
