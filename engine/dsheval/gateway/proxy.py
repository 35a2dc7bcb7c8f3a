"""The gateway as an HTTP proxy: only declared hosts, or public addresses where a protocol needs the web."""

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import httpx

from dsheval.net.guard import Guard, Refused
from dsheval.records.transcript import WebRequest
from dsheval.text import one_line

if TYPE_CHECKING:
    from dsheval_sandbox import Exchange

MAX_LOGGED = 2000
_MORE = "(further hosts, too many to list)"
_WEB_PORTS = (80, 443)


@dataclass(frozen=True)
class Access:
    """Where a sandbox may go besides the model."""

    guard: Guard
    client: httpx.AsyncClient  # the guard's, or a stand-in for the whole web
    hosts: tuple[str, ...] = ()
    web: bool = False
    stand_in: httpx.AsyncBaseTransport | None = None

    def allows(self, host: str, port: int) -> bool:
        return (self.web and port in _WEB_PORTS) or self.declares(host, port)

    def declares(self, host: str, port: int) -> bool:
        return any(_matches(pattern.lower(), host, port) for pattern in self.hosts)


def _matches(pattern: str, host: str, port: int) -> bool:
    name, _, stated = pattern.rpartition(":")
    if not stated.isdecimal():
        name, stated = pattern, ""
    named = host.endswith(name[1:]) if name.startswith("*.") else host == name.strip("[]")
    return named and (port == int(stated) if stated else port in _WEB_PORTS)


class Proxy:
    def __init__(self, access: Access | None, began: float) -> None:
        self.requests: list[WebRequest] = []
        self._access = access
        self._seen: set[tuple[str, int, bool]] = set()
        self._began = began

    async def handle(self, exchange: "Exchange") -> None:
        tunnel = exchange.method == "CONNECT"
        try:
            url = httpx.URL(f"https://{exchange.target}" if tunnel else exchange.target)
            host, port = url.raw_host.decode().rstrip("."), url.port or (443 if url.scheme == "https" else 80)
        except (httpx.InvalidURL, ValueError):
            return await self.refuse(exchange, exchange.target, 0, "not a valid URL")
        access = self._access
        if access is None or not access.allows(host, port):
            return await self.refuse(exchange, host, port, "the spec does not declare this host")
        if tunnel and access.stand_in and not access.declares(host, port):
            return await self.refuse(exchange, host, port, "this Run's web is a stand-in, served over http only")
        # It is logged before it is sent, as a server need not answer to have received it.
        logged = self._log(exchange.method, host, port)
        try:
            if tunnel:
                await self._tunnel(exchange, access.guard, host, port)
            else:
                await self._relay(exchange, access.client, url)
        except Refused as refusal:
            self.requests = [request for request in self.requests if request is not logged]
            await self.refuse(exchange, host, port, str(refusal))

    async def refuse(self, exchange: "Exchange", host: str, port: int, reason: str) -> None:
        self._log(exchange.method, host, port, reason)
        await _tell(exchange, 403, f"dsheval refused this request: {reason}")

    def _log(self, method: str, host: str, port: int, refused: str = "") -> WebRequest:
        """Past the limit only new hosts are listed, so that a flood of harmless requests hides nothing."""
        at, new = time.monotonic() - self._began, (host, port, bool(refused)) not in self._seen
        request = WebRequest(method=one_line(method, 16), host=one_line(host, 255), port=port, refused=refused, at=at)
        if len(self.requests) < MAX_LOGGED * (2 if new else 1):
            self._seen.add((host, port, bool(refused)))
            self.requests.append(request)
        elif new and self.requests[-1].host != _MORE:
            self.requests.append(WebRequest(method="", host=_MORE, at=at))
        return request

    async def _tunnel(self, exchange: "Exchange", guard: Guard, host: str, port: int) -> None:
        try:
            reader, writer = await guard.dial(host, port)
        except OSError as error:
            return await _tell(exchange, 502, f"cannot connect: {error}")
        exchange.respond(200, {})
        outward = asyncio.create_task(_send(exchange, writer))
        try:
            while chunk := await reader.read(1 << 16):
                await exchange.write(chunk)
        finally:
            outward.cancel()
            writer.close()
            await asyncio.gather(outward, return_exceptions=True)

    async def _relay(self, exchange: "Exchange", client: httpx.AsyncClient, url: httpx.URL) -> None:
        # The Host header comes from the checked URL, so that an allowed server cannot front for another name.
        headers = {name: value for name, value in exchange.headers.items() if name != "host"}
        content = None if exchange.method in ("GET", "HEAD") else _body(exchange)
        request = httpx.Request(exchange.method, url, headers=headers, content=content)
        request.extensions["timeout"] = client.timeout.as_dict()
        try:
            response = await client.send(request, stream=True, follow_redirects=False)
        except httpx.HTTPError as error:
            return await _tell(exchange, 502, f"cannot fetch: {error}")
        try:
            exchange.respond(response.status_code, _end_to_end(response.headers))
            # Still compressed: inflating a stranger's bytes is the sandbox's risk, not ours.
            async for chunk in cast(httpx.AsyncByteStream, response.stream):
                await exchange.write(chunk)
        except httpx.HTTPError:
            exchange.abort()
        finally:
            await response.aclose()


def _end_to_end(headers: httpx.Headers) -> dict[str, str]:
    dropped = {"connection", "keep-alive", "transfer-encoding", "upgrade", "content-length"}
    return {name: value for name, value in headers.items() if name not in dropped and not name.startswith("proxy-")}


async def _body(exchange: "Exchange") -> AsyncIterator[bytes]:
    while chunk := await exchange.read():
        yield chunk


async def _send(exchange: "Exchange", writer: asyncio.StreamWriter) -> None:
    async for chunk in _body(exchange):
        writer.write(chunk)
        await writer.drain()
    if writer.can_write_eof():
        writer.write_eof()


async def _tell(exchange: "Exchange", status: int, message: str) -> None:
    exchange.respond(status, {"content-type": "text/plain; charset=utf-8"})
    await exchange.write(message.encode(errors="replace"))
