"""One sandbox's side of the gateway: it routes each request, meters model calls and holds them to the limits."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import httpx

from dsheval.errors import Fault
from dsheval.gateway.provider import Provider, Rejected, Request
from dsheval.gateway.proxy import Access, Proxy
from dsheval.gateway.wire import WIRES
from dsheval.gateway.wire.base import MALFORMED, Json, Tally
from dsheval.records.transcript import ModelCall
from dsheval.spec.task import Limits
from dsheval.text import one_line

if TYPE_CHECKING:
    from dsheval_sandbox import Exchange

MAX_REQUEST_BYTES = 64 << 20
MAX_SEARCHES = 500
MODEL_PATH = "/model"
SEARCH_PATH = "/search"
SESSION_HEADER = "x-deepseek-harness-session-id"
_SEARCH_TOOL = {"type": "web_search_20250305", "name": "web_search", "max_uses": 5}


@dataclass(frozen=True)
class Upstream:
    provider: Provider
    reference: httpx.AsyncBaseTransport | None = None  # answers in the provider's place, in either API


@dataclass
class _Flight:
    """A call that has not ended."""

    request: Request
    session: str
    purpose: Literal["agent", "child", "plugin", "search"]
    arrived: float
    task: asyncio.Task[None] = field(init=False)


class Gate:
    """Everything is counted for a stretch: one turn, or the time between two."""

    def __init__(self, upstream: Upstream, access: Access | None = None) -> None:
        self.began = self.active = time.monotonic()
        self.proxy = Proxy(access, self.began)
        self.fault: Fault | None = None
        self.changed: Callable[[], None] = lambda: None
        self._upstream = upstream
        self._access = access
        self._flights: list[_Flight] = []
        self._held = 0  # bytes of the requests under way
        self._calls: list[ModelCall] = []
        self.begin(Limits())

    @property
    def busy(self) -> bool:
        return bool(self._flights)

    def begin(self, limits: Limits, session: str = "") -> list[ModelCall]:
        """Start a stretch, and return the calls of the last one."""
        calls, self._calls = self._calls, []
        self.breach = ""
        self.complaint = ""  # why the provider gave the root session nothing to go on
        self._limits, self._session, self._since = limits, session, time.monotonic()
        self._started: Counter[str] = Counter()
        self._context: Request | None = None
        self._waits: list[tuple[float, float]] = []
        return calls

    def context(self) -> str:
        """What the model was last shown in the stretch's root session."""
        try:
            return self._context.wire.conversation(self._context.body).text if self._context else ""
        except MALFORMED:
            return ""

    def waited(self) -> float:
        """How long calls were held back by the concurrency limit or retried: no doing of the plugin's."""
        now = time.monotonic()
        waits = [*self._waits, *((flight.arrived, flight.request.sent or now) for flight in self._flights)]
        total, covered = 0.0, self._since
        for arrived, sent in sorted(waits):
            total, covered = total + max(0, sent - max(arrived, covered)), max(covered, sent)
        return total

    def silence(self) -> float:
        """How long the provider has kept a session waiting for its next word."""
        heard = (f.request.heard for f in self._flights if f.request.sent and f.purpose != "plugin")
        return time.monotonic() - min(heard, default=time.monotonic())

    async def __call__(self, exchange: "Exchange") -> None:
        if exchange.method == "CONNECT" or not exchange.target.startswith("/"):
            return await self.proxy.handle(exchange)
        body = bytearray()
        try:
            while chunk := await exchange.read():
                body += chunk
                self._held += len(chunk)
                if self._held > MAX_REQUEST_BYTES:
                    raise ValueError(f"the requests under way are over {MAX_REQUEST_BYTES >> 20} MiB")
            flight = self._admit(exchange, self._route(exchange, dict(json.loads(body or "{}"))))
        except MALFORMED as error:
            if exchange.headers.get(SESSION_HEADER) == self._session and not self.breach:
                self.complaint = f"the gateway refused DSH's request: {one_line(str(error))}"
            await self.proxy.refuse(exchange, "gateway", 0, one_line(str(error)))
        else:
            await self._fly(exchange, flight)
        finally:
            self._held -= len(body)

    def _admit(self, exchange: "Exchange", request: Request) -> _Flight:
        session, search = (
            one_line(exchange.headers.get(SESSION_HEADER, ""), 100),
            exchange.target.startswith(SEARCH_PATH),
        )
        self._started["search" if search else "model"] += 1
        # Searches have limits of their own; this only stops one that runs wild.
        if self._started["model"] > self._limits.model_calls or self._started["search"] > MAX_SEARCHES:
            self._stop("modelCalls")
        if self.breach or self.fault:
            raise ValueError(f"no call may start: {self.breach or self.fault}")
        if search or not session:
            return _Flight(request, session, "search" if search else "plugin", time.monotonic())
        if session != self._session:
            return _Flight(request, session, "child", time.monotonic())
        # Compaction and a plugin's own calls may name the session too, but do not offer its tools.
        aside = self._context and self._context.body.get("tools") and not request.body.get("tools")
        return _Flight(request, session, "plugin" if aside else "agent", time.monotonic())

    async def _fly(self, exchange: "Exchange", flight: _Flight) -> None:
        """The call lasts only as long as someone inside waits for it."""
        flight.task, gone = asyncio.create_task(self._call(exchange, flight)), asyncio.create_task(exchange.gone())
        try:
            await asyncio.wait([flight.task, gone], return_when=asyncio.FIRST_COMPLETED)
        finally:
            gone.cancel()
            flight.task.cancel()
            await asyncio.wait([flight.task])
        if not flight.task.cancelled():
            flight.task.result()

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

    async def _call(self, exchange: "Exchange", flight: _Flight) -> None:
        request, own, error = flight.request, flight.purpose == "agent", ""
        self._context = request if own else self._context
        request.forward = reply = _Reply(exchange)
        self._flights.append(flight)
        try:
            await self._upstream.provider.call(request)
            self.complaint = self._complaint(request.tally) if own else self.complaint
        except Rejected as rejection:
            error = str(rejection)
            self.complaint = error if own else self.complaint
            self.fault = self.fault or (rejection if flight.purpose == "search" else None)
            exchange.respond(rejection.status, {"content-type": "application/json"})
            await exchange.write(rejection.body.encode())
        except Fault as fault:
            error, self.fault = str(fault), self.fault or fault
            if reply.began:
                exchange.abort()
            else:
                await self.proxy.refuse(exchange, "gateway", 0, error)
        finally:
            self._land(flight, error)

    def _complaint(self, tally: Tally) -> str:
        name = self._upstream.provider.model.name
        if tally.finish not in ("stop", "length"):
            return f"{name} ended its reply with `{one_line(tally.finish, 40)}`"
        return "" if tally.text.strip() or tally.used_tools else f"{name} gave an empty reply"

    def _land(self, flight: _Flight, error: str) -> None:
        self.active = time.monotonic()
        sent = flight.request.sent or self.active
        self._flights = [other for other in self._flights if other is not flight]
        self._waits.append((flight.arrived, sent))
        timing = {"at": flight.arrived - self.began, "seconds": self.active - sent}
        self._calls.append(
            ModelCall(purpose=flight.purpose, session=flight.session, usage=flight.request.usage, error=error, **timing)
        )
        if self._limits.tokens and sum(call.usage.total for call in self._calls) > self._limits.tokens:
            self._stop("tokens")
        self.changed()

    def _stop(self, limit: str) -> None:
        self.breach = self.breach or limit
        for flight in self._flights:
            if flight.request.sent is None:
                flight.task.cancel()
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
