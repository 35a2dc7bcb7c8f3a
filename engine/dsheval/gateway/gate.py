"""One sandbox's side of the gateway: it routes each request, meters model calls and holds them to the limits."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import httpx

from dsheval.errors import Fault
from dsheval.gateway.provider import Provider, Rejected, Request
from dsheval.gateway.proxy import Access, Proxy
from dsheval.gateway.wire import WIRES
from dsheval.gateway.wire.base import MALFORMED, Json, Wire
from dsheval.records.transcript import ModelCall
from dsheval.spec.task import Limits
from dsheval.text import shorten

if TYPE_CHECKING:
    from dsheval_sandbox import Exchange

MAX_REQUEST_BYTES = 32 << 20
MAX_SEARCHES = 500
MODEL_PATH = "/model"
SEARCH_PATH = "/search"
SESSION_HEADER = "x-deepseek-harness-session-id"
_SEARCH_TOOL = {"type": "web_search_20250305", "name": "web_search", "max_uses": 5}


@dataclass(frozen=True)
class Upstream:
    provider: Provider
    reference: httpx.AsyncBaseTransport | None = None  # answers in the provider's place, in either API


class Gate:
    """Everything is counted for a stretch: one turn, or the time between two."""

    def __init__(self, upstream: Upstream, access: Access | None = None) -> None:
        self.began = self.active = time.monotonic()
        self.proxy = Proxy(access, self.began)
        self.fault: Fault | None = None
        self.changed: Callable[[], None] = lambda: None
        self.open: list[Request] = []
        self._upstream = upstream
        self._access = access
        self._calls: list[ModelCall] = []
        self.begin(Limits())

    def begin(self, limits: Limits, session: str = "") -> list[ModelCall]:
        """Start a stretch, and return the calls of the last one."""
        calls, self._calls = self._calls, []
        self.breach = ""
        self.complaint = ""  # why the provider gave the root session nothing to go on
        self._limits, self._session, self._started = limits, session, [0, 0]
        self._context: tuple[Wire, Json] | None = None
        self._waits: list[tuple[float, Request]] = []
        return calls

    def context(self) -> str:
        """What the model was last shown in the stretch's root session."""
        try:
            return self._context[0].conversation(self._context[1]).text if self._context else ""
        except MALFORMED:
            return ""

    def waited(self) -> float:
        """How long calls were held back by the concurrency limit or retried: no doing of the plugin's."""
        total, covered, now = 0.0, 0.0, time.monotonic()
        for arrived, request in self._waits:
            sent = request.sent or (now if any(request is other for other in self.open) else arrived)
            total, covered = total + max(0, sent - max(arrived, covered)), max(covered, sent)
        return total

    async def __call__(self, exchange: "Exchange") -> None:
        if exchange.method == "CONNECT" or not exchange.target.startswith("/"):
            return await self.proxy.handle(exchange)
        try:
            request = self._route(exchange, await _json_body(exchange))
        except MALFORMED as error:
            return await self.proxy.refuse(exchange, "gateway", 0, shorten(str(error), 200))
        self._started[exchange.target.startswith(SEARCH_PATH)] += 1
        # Searches have limits of their own; this only stops one that runs wild.
        if self._started[False] > self._limits.model_calls or self._started[True] > MAX_SEARCHES:
            self._stop("modelCalls")
        if self.breach or self.fault:
            return await self.proxy.refuse(exchange, "gateway", 0, f"no call may start: {self.breach or self.fault}")
        call, gone = asyncio.create_task(self._call(exchange, request)), asyncio.create_task(exchange.gone())
        try:
            await asyncio.wait([call, gone], return_when=asyncio.FIRST_COMPLETED)
        finally:
            gone.cancel()
            call.cancel()
            await asyncio.wait([call])
        if not call.cancelled():
            call.result()

    def _route(self, exchange: "Exchange", body: Json) -> Request:
        model, path = self._upstream.provider.model, exchange.target.partition("?")[0]
        if exchange.method == "POST" and path == f"{SEARCH_PATH}/messages":
            return self._search(body)
        for api, wire in WIRES.items():
            spoken = api == model.api or self._upstream.reference
            if spoken and exchange.method == "POST" and path.startswith(MODEL_PATH) and path.endswith(wire.path):
                url = wire.url(model.base_url, wire.path)
                return Request(wire, url, wire.shape(body, model), transport=self._upstream.reference)
        raise ValueError(f"{exchange.method} {path} is not an endpoint of this Run")

    def _search(self, body: Json) -> Request:
        model, access, wire = self._upstream.provider.model, self._access, WIRES["anthropic"]
        if not access or not access.web:
            raise ValueError("this protocol has no search endpoint")
        if not (access.stand_in or model.search_url):
            self.fault = self.fault or Fault(f"web_search was called, but the Model {model.name} has no searchUrl")
            self.changed()
            raise ValueError(self.fault)
        url = "http://search.invalid/messages" if access.stand_in else f"{str(model.search_url).rstrip('/')}/messages"
        shaped = wire.shape({"messages": body["messages"], "max_tokens": body.get("max_tokens")}, model)
        return Request(wire, url, shaped | {"tools": [_SEARCH_TOOL]}, transport=access.stand_in)

    async def _call(self, exchange: "Exchange", request: Request) -> None:
        session, arrived, error = shorten(exchange.headers.get(SESSION_HEADER, ""), 100), time.monotonic(), ""
        search = exchange.target.startswith(SEARCH_PATH)
        own = bool(session) and session == self._session and not search
        if own:
            self._context = (request.wire, request.body)
        request.forward = reply = _Reply(exchange)
        self.open.append(request)
        self._waits.append((arrived, request))
        try:
            await self._upstream.provider.call(request)
            if own and not (request.tally.text.strip() or request.tally.used_tools):
                self.complaint = f"{self._upstream.provider.model.name} gave an empty reply"
        except Rejected as rejection:
            error = str(rejection)
            self.complaint = error if own else self.complaint
            self.fault = self.fault or (rejection if search else None)
            exchange.respond(rejection.status, {"content-type": "application/json"})
            await exchange.write(rejection.body.encode())
        except Fault as fault:
            error, self.fault = str(fault), self.fault or fault
            if reply.began:
                exchange.abort()
            else:
                await self.proxy.refuse(exchange, "gateway", 0, error)
        finally:
            self.open = [other for other in self.open if other is not request]
            call = ModelCall(
                purpose="search" if search else "agent" if own else "child" if session else "plugin",
                session=session,
                at=arrived - self.began,
                seconds=time.monotonic() - (request.sent or time.monotonic()),
                usage=request.usage,
                error=error,
            )
            self._count(call)

    def _count(self, call: ModelCall) -> None:
        self._calls.append(call)
        self.active = time.monotonic()
        if self._limits.tokens and sum(made.usage.total for made in self._calls) > self._limits.tokens:
            self._stop("tokens")
        self.changed()

    def _stop(self, limit: str) -> None:
        self.breach = self.breach or limit
        self.changed()


class _Reply:
    def __init__(self, exchange: "Exchange") -> None:
        self.began = False
        self._exchange = exchange

    async def __call__(self, content_type: str, text: str) -> None:
        if not self.began:
            self.began = True
            self._exchange.respond(200, {"content-type": content_type})
        await self._exchange.write(text.encode())


async def _json_body(exchange: "Exchange") -> Json:
    body = bytearray()
    while chunk := await exchange.read():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise ValueError(f"the request is over {MAX_REQUEST_BYTES >> 20} MiB")
    return dict(json.loads(body or "{}"))
