"""Kept-alive HTTP connections to a provider."""

import ipaddress
import ssl
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from urllib.parse import urlsplit

import httpx

CONNECT_SECONDS = 20


class Connections:
    """One client for each call in flight: a shared httpx pool rescans all its connections for every request."""

    def __init__(self, silence: float) -> None:
        self._timeout = httpx.Timeout(silence, connect=CONNECT_SECONDS)
        self._idle: dict[tuple[str, httpx.AsyncBaseTransport | None], list[httpx.AsyncClient]] = defaultdict(list)

    @contextmanager
    def lend(self, url: str, transport: httpx.AsyncBaseTransport | None = None) -> Iterator[httpx.AsyncClient]:
        idle = self._idle[url, transport]
        client = idle.pop() if idle else self._client(url, transport)
        try:
            yield client
        finally:
            idle.append(client)

    async def aclose(self) -> None:
        for clients in self._idle.values():
            while clients:
                await clients.pop().aclose()

    def _client(self, url: str, transport: httpx.AsyncBaseTransport | None) -> httpx.AsyncClient:
        direct = transport is not None or _is_local(urlsplit(url).hostname or "")
        # Loading the trusted certificates takes 20 ms, and plain HTTP with no proxy needs none.
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if direct and url.startswith("http:") else _trusted()
        return httpx.AsyncClient(transport=transport, timeout=self._timeout, verify=verify, trust_env=not direct)


@cache
def _trusted() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
