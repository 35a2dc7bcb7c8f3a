"""Lets connections through to public addresses only: resolve once, check, and connect to that very address."""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from ipaddress import ip_address
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import SplitResult, urlsplit

from dsheval.net import proxy
from dsheval.net.addresses import Address, is_public

if TYPE_CHECKING:
    import httpx

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Resolver = Callable[[str, int], Awaitable[Sequence[str]]]
Dialer = Callable[[str, int], Awaitable[Streams]]

PORTS = {"http": 80, "https": 443}
CONNECT_SECONDS = 30
_ATTEMPT_SECONDS = 4
_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
_NUMBER = re.compile(r"0x[0-9a-f]*|[0-9]+")
_LOCAL_ENDINGS = ("localhost", "local", "localdomain", "internal", "intranet", "lan", "home", "corp", "private", "arpa")


class Refused(Exception):
    """The guard does not let this through. No connection was made."""


class Route(NamedTuple):
    targets: tuple[str, ...]  # checked addresses, or a name that only the proxy can resolve
    port: int
    via: SplitResult | None = None


async def resolve(host: str, port: int) -> Sequence[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return [str(info[4][0]) for info in found]


class Guard:
    """`allow_origins` name local stand-ins, such as `http://127.0.0.1:8080`; each opens that host and port alone."""

    def __init__(
        self, allow_origins: Iterable[str] = (), resolver: Resolver = resolve, dialer: Dialer = asyncio.open_connection
    ) -> None:
        origins = map(urlsplit, allow_origins)
        self._allowed = {(_host(o.hostname or ""), o.port or PORTS.get(o.scheme)) for o in origins}
        self._resolver = resolver
        self._dialer = dialer

    async def dial(self, host: str, port: int) -> Streams:
        """Raises Refused, or OSError if the host cannot be found or reached."""
        async with asyncio.timeout(CONNECT_SECONDS):
            return await self.connect(await self.route("https", host, port))

    def client(self, *, follow_redirects: bool = False, seconds: float = 30) -> "httpx.AsyncClient":
        """Every request and redirect is checked. `seconds` bounds each wait; the caller bounds the whole."""
        import httpx

        from dsheval.net.transport import GuardedTransport

        return httpx.AsyncClient(
            transport=GuardedTransport(self),
            trust_env=False,
            follow_redirects=follow_redirects,
            max_redirects=10,
            timeout=seconds,
        )

    async def route(self, scheme: str, host: str, port: int) -> Route:
        host = _host(host)
        if not 0 < port < 65536:
            raise Refused(f"{port} is not a port")
        literal = _literal(host)
        if (host, port) in self._allowed:
            return Route((host,) if literal else tuple(await self._resolver(host, port)), port)
        if literal:
            addresses = [literal]
        elif "." not in host or host.rpartition(".")[2] in _LOCAL_ENDINGS:
            raise Refused(f"{host} is a local name")
        else:
            try:
                addresses = [ip_address(found) for found in await self._resolver(host, port)]
            except OSError:
                # Some networks have no public DNS, only a proxy. There the proxy's own rules have the last word.
                if via := proxy.proxy_for(scheme, host, port):
                    return Route((host,), port, via)
                raise
        if not all(map(is_public, addresses)):
            raise Refused(
                f"{host} is not a public address" if literal else f"{host} does not resolve to public addresses only"
            )
        ordered = sorted(dict.fromkeys(addresses), key=lambda address: address.version)
        return Route(tuple(map(str, ordered)), port, proxy.proxy_for(scheme, host, port))

    async def connect(self, route: Route) -> Streams:
        if not route.targets:
            raise socket.gaierror(socket.EAI_NONAME, "Name has no address")
        for target in route.targets[:-1][:3]:
            try:
                async with asyncio.timeout(_ATTEMPT_SECONDS):
                    return await self._open(target, route)
            except OSError:
                continue
        return await self._open(route.targets[-1], route)

    async def _open(self, target: str, route: Route) -> Streams:
        if not route.via:
            return await self._dialer(target, route.port)
        reader, writer = await self._dialer(route.via.hostname or "", route.via.port or PORTS["http"])
        try:
            await proxy.tunnel(reader, writer, route.via, proxy.authority(target, route.port))
        except BaseException:
            writer.close()
            raise
        return reader, writer


def _host(host: str) -> str:
    host = host.lower().removesuffix(".")
    return host[1:-1] if host.startswith("[") and host.endswith("]") else host


def _literal(host: str) -> Address | None:
    """None for a plain name. Numbers in other than the usual form are refused, as programs read them differently."""
    try:
        return ip_address(host)
    except ValueError:
        if len(host) > 253 or not _NAME.fullmatch(host) or _NUMBER.fullmatch(host.rpartition(".")[2]):
            raise Refused(f"{host[:100]!r} is neither a host name nor a plain address") from None
        return None
