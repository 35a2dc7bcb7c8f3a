"""Calls to a model's provider: the key, the budget, retries, and what each kind of failure means."""

import asyncio
import json
import random
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz

import httpx
import structlog

from dsheval.errors import BadInput, BudgetSpent, Fatal, Fault
from dsheval.gateway.budget import Meter
from dsheval.gateway.connections import Connections
from dsheval.gateway.throttle import Throttle
from dsheval.gateway.wire.base import Json, Tally, Wire
from dsheval.gateway.wire.stream import Stream
from dsheval.records.transcript import Usage
from dsheval.spec.model import Model
from dsheval.text import one_line, redact

MAX_REPLY_BYTES = 64 << 20
MAX_LINE = 8 << 20
RETRIES = 3
RATE_LIMIT_RETRIES = 8
LONGEST_PAUSE = 300
LONGEST_KEEP_ALIVE = 1800
FAILURES_IN_A_ROW = 24
_FATAL = {401: "check the key", 402: "top up the account", 403: "check the key", 404: "check baseUrl and model"}
_REJECTED = {400, 413, 422}
_PASSING = {408, 409, 429, *range(500, 600)}
# OpenAI tells of an empty account with a 429, and Anthropic with a 400.
_NO_CREDIT = re.compile(r'"(code|type)":\s*"insufficient_quota"|"message":\s*"Your credit balance is too low')
_STREAM = "text/event-stream"

log = structlog.get_logger()


class Rejected(Fault):
    """The provider refused this request for what it holds. DSH may recover, as by compacting the conversation."""

    def __init__(self, message: str, status: int = 400, body: str = "") -> None:
        super().__init__(message)
        self.status, self.body = status, body


class _Passing(Fault):
    """A failure before any of the reply came, which another try may not meet."""

    def __init__(self, message: str, *, rate_limited: bool = False, pause: float | None = None) -> None:
        super().__init__(message)
        self.rate_limited, self.pause = rate_limited, pause


@dataclass
class Request:
    """One call. The provider fills in how it went, also when it fails or is cancelled."""

    wire: Wire
    url: str
    body: Json
    forward: Callable[[str, str], Awaitable[None]] | None = None  # receives the content type and each piece
    transport: httpx.AsyncBaseTransport | None = None  # a built-in stand-in for the provider
    tally: Tally = field(default_factory=Tally)
    usage: Usage = field(default_factory=Usage)
    sent: float | None = None  # when the present try began; None while it waits its turn
    heard: float = 0  # when it was sent, or some of the reply last came


class Provider:
    def __init__(self, model: Model, key: str | None, meter: Meter | None = None, retries: int = RETRIES) -> None:
        if key and not re.fullmatch(r"[!-~]+", key):  # httpx would refuse it too, but quote it.
            raise BadInput(
                f"the key of the Model {model.name} holds a space or a character outside ASCII; copy it again"
            )
        self.model = model
        self.connections = Connections(model.timeout_seconds)
        self._key = key
        self._meter = meter or Meter()
        self._retries = retries
        self._throttle = Throttle(model.concurrency)
        self._fatal = ""
        self._failures = 0

    async def check(self) -> None:
        """Raises if no call could start."""
        if self._fatal:
            raise Fatal(self._fatal)
        await self._meter.check()

    async def call(self, request: Request) -> None:
        try:
            await self._call_with_retries(request)
        except Fatal as fatal:
            self._fatal = str(fatal)
            raise
        except (Rejected, BudgetSpent):
            raise
        except Fault as fault:
            self._failures += 1
            if self._failures < FAILURES_IN_A_ROW:
                raise
            self._fatal = str(fault)
            raise Fatal(self._fatal) from None
        self._failures = 0
        self._throttle.succeeded()

    async def get(self, wire: Wire, path: str) -> str:
        url = wire.url(self.model.base_url, path)
        try:
            async with self.connections.stream(url, wire.headers(self._key, {}), None) as response:
                await self._raise_for_status(response)
                return await self._whole(response)
        except httpx.HTTPError as error:
            raise Fault(self._describe(error)) from None

    async def _call_with_retries(self, request: Request) -> None:
        tries = 0
        while True:
            try:
                async with self._throttle.slot():
                    await self.check()
                    return await self._try(request)
            except _Passing as failure:
                request.sent, tries = None, tries + 1
                pause = min(30, 0.25 * 2**tries) * random.uniform(0.75, 1) if failure.pause is None else failure.pause
                allowed = RATE_LIMIT_RETRIES if failure.rate_limited and self._retries else self._retries
                if tries > allowed or pause > LONGEST_PAUSE:
                    raise (Fatal if pause > LONGEST_PAUSE else Fault)(str(failure)) from None
                log.info("retrying a model call", cause=str(failure), pause=round(pause, 2))
                if failure.rate_limited:
                    self._throttle.slow_down(pause)
                else:
                    await asyncio.sleep(pause)

    async def _try(self, request: Request) -> None:
        content = json.dumps(request.body, ensure_ascii=False).encode(errors="replace")
        headers = request.wire.headers(self._key, request.body) | {"content-type": "application/json"}
        request.sent = request.heard = time.monotonic()
        began, billed = False, True  # A call that is cancelled or falls silent may well be paid for.
        try:
            async with self.connections.stream(request.url, headers, content, request.transport) as response:
                began = billed = response.is_success
                await self._raise_for_status(response)
                rest = await self._read(response, request)
        except httpx.HTTPError as error:
            billed = began or (billed and isinstance(error, httpx.ReadTimeout))
            raise (Fault if billed else _Passing)(self._describe(error)) from None
        finally:
            if billed:
                # A reply that is not streamed may be generated in full although nobody waits for it.
                abandoned = request.forward and not request.body.get("stream") and not request.tally.finish
                cap = request.body.get("max_tokens") or request.body.get("max_completion_tokens", 0)
                request.usage = request.wire.usage(request.tally, len(content), cap if abandoned else 0)
                self._meter.add(request.usage.total)
        if request.forward:
            await request.forward(*rest)

    async def _raise_for_status(self, response: httpx.Response) -> None:
        if response.is_success:
            return
        status, body = response.status_code, await self._whole(response)
        message = f"{self.model.name} answered HTTP {status}: {one_line(body, 300)}"
        if status in _FATAL or response.is_redirect or _NO_CREDIT.search(body):
            raise Fatal(f"{message} ({_FATAL.get(status, 'check the account and baseUrl')})")
        if status in _REJECTED:
            raise Rejected(message, status, body)
        if not {"true": True, "false": False}.get(response.headers.get("x-should-retry"), status in _PASSING):
            raise Fault(message)
        pause = _retry_after(response.headers)
        raise _Passing(message, rate_limited=status == 429 or pause is not None, pause=pause)

    async def _read(self, response: httpx.Response, request: Request) -> tuple[str, str]:
        """The content type, and what is still to be passed on."""
        if "text/event-stream" in response.headers.get("content-type", "").lower():
            rest = _STREAM, await self._stream(response, request)
        else:
            rest = "application/json", await self._whole(response)
            request.wire.read(rest[1], request.tally)
        if not request.tally.finish:
            raise Fault(f"the reply of {self.model.name} ended before it was complete")
        return rest

    async def _stream(self, response: httpx.Response, request: Request) -> str:
        stream, size, spoke = Stream(request.wire, request.tally, self._hide), 0, time.monotonic()
        async with aclosing(response.aiter_bytes()) as packets:  # type: ignore[type-var]
            async for packet in packets:
                size, events = size + len(packet), stream.events
                self._bound(size > MAX_REPLY_BYTES or stream.pending > MAX_LINE)
                lines = stream.feed(packet)
                if stream.events > events:
                    spoke = request.heard = time.monotonic()
                elif not stream.events and lines.lstrip().startswith(":"):
                    # A keep-alive before the first event: the call is still in the provider's queue.
                    request.sent = request.heard = time.monotonic()
                self._wait_no_longer(spoke)
                if lines and request.forward:
                    await request.forward(_STREAM, lines)
                if request.tally.closed:
                    await _drain(packets)
                    break
        return stream.end()

    async def _whole(self, response: httpx.Response) -> str:
        body, began = bytearray(), time.monotonic()
        async for packet in response.aiter_bytes():
            body += packet
            self._bound(len(body) > MAX_LINE)
            self._wait_no_longer(began)
        return self._hide(body.decode("utf-8-sig", errors="replace"))

    def _wait_no_longer(self, since: float) -> None:
        if time.monotonic() - since > LONGEST_KEEP_ALIVE:
            raise Fault(f"{self.model.name} kept the connection alive for {LONGEST_KEEP_ALIVE} s and did not answer")

    def _bound(self, passed: bool) -> None:
        if passed:
            limits = f"{MAX_LINE >> 20} MiB in one piece, {MAX_REPLY_BYTES >> 20} MiB as a stream"
            raise Fault(f"the reply of {self.model.name} is over the limit ({limits})")

    def _hide(self, text: str) -> str:
        """Providers quote the key in errors."""
        return redact(text, [self._key]) if self._key else text

    def _describe(self, error: httpx.HTTPError) -> str:
        if isinstance(error, httpx.ReadTimeout):
            return f"{self.model.name} was silent for {self.model.timeout_seconds:g} s"
        cause = self._hide(one_line(str(error))) or type(error).__name__
        return f"the connection to {self.model.name} at {self.model.base_url} failed: {cause}"


async def _drain(packets: AsyncIterator[bytes]) -> None:
    """Reading to the end keeps the connection for the next call, but the reply is whole without it."""
    with suppress(TimeoutError, httpx.HTTPError):
        async with asyncio.timeout(1):
            await anext(packets, None)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            return max(0, float(headers.get(name, "")) * unit)
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(headers.get("retry-after", ""))
        return max(0, mktime_tz(date) - time.time()) if date else None
    return None
