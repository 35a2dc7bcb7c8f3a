"""Two-way byte streams into a sandbox, and HTTP requests that come out of one."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dsheval_sandbox.channel import Channel

_HEAD_LIMIT = 1 << 17
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_FIELD = re.compile(r"[\t\x20-\x7e\x80-\xff]*")
_TARGET = re.compile(r"[\x21-\x7e\x80-\xff]+")
_HOP_BY_HOP = frozenset(
    {
        "connection",
        "expect",
        "keep-alive",
        "proxy-authenticate",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    }
)


class Stream:
    """One stream of a channel. The channel calls `feed`, `end` and `cut`; the rest is for its user."""

    def __init__(self, channel: "Channel", number: int) -> None:
        self._channel = channel
        self._number = number
        self._inbox = bytearray()
        self._line = bytearray()
        self._total = 0
        self._changed = asyncio.Event()
        self._writing = asyncio.Lock()
        self._whole = False
        self._cut = False
        self._closed = False

    async def read(self) -> bytes:
        """The next bytes, or b"" at the end."""
        if self._line:
            data, self._line = bytes(self._line), bytearray()
            return data
        return await self._take()

    async def readline(self) -> bytes:
        """The next line with its newline, or b"" at the end. A last line that was cut short is dropped."""
        limit = self._channel.limits.line
        line = await self._next_line(limit)
        if len(line) > limit:
            self._inbox.clear()
            self._line.clear()
            self._whole = False
            self.cut()
            self._channel.overrun("output")
            return b""
        return line

    async def copy_to(self, sink: Callable[[bytes], object]) -> None:
        """Hand all that is still to come to `sink`."""
        while data := await self.read():
            sink(data)

    async def write(self, data: bytes) -> None:
        """Send, waiting while the other end is behind. Raises ConnectionError once the stream is closed."""
        async with self._writing:
            rest = memoryview(data)
            while True:
                if self._closed:
                    raise ConnectionResetError("The stream into the sandbox is closed.")
                rest = rest[self._channel.send(self._number, rest) :]
                if not rest:
                    break
                await self._channel.room(self._number)
            await self._channel.drain()

    def close(self) -> None:
        """Say that nothing more will be written. Reading goes on."""
        if not self._closed:
            self._closed = True
            self._channel.half_close(self._number)

    @property
    def finished(self) -> bool:
        return self._whole and self._closed

    def feed(self, data: bytes) -> None:
        if self._cut:
            return
        self._total += len(data)
        if self._total > self._channel.limits.output:
            self.cut()
            self._channel.overrun("output")
            return
        self._inbox += data
        self._changed.set()

    def end(self) -> None:
        self._whole = not self._cut
        self._changed.set()

    def cut(self) -> None:
        self._cut = self._closed = True
        self._changed.set()

    async def _take(self) -> bytes:
        while not (self._inbox or self._whole or self._cut):
            self._changed.clear()
            await self._changed.wait()
        data, self._inbox = bytes(self._inbox), bytearray()
        if data:
            self._channel.consumed(self._number, len(data))
        elif not self._whole and self._channel.failure:
            raise self._channel.failure
        return data

    async def _next_line(self, limit: int) -> bytes:
        """One line, or more than `limit` bytes of it."""
        searched = 0
        while not (end := self._line.find(b"\n", searched) + 1):
            searched = len(self._line)
            if searched > limit or not (data := await self._take()):
                end = searched if searched > limit or self._whole else 0
                del self._line[end:]
                break
            self._line += data
        line = bytes(self._line[:end])
        del self._line[:end]
        return line


class Exchange(Stream):
    """An HTTP request from inside. Read its body or tunnel, `respond`, then write the response's."""

    method = ""
    target = ""
    headers: dict[str, str]

    def __init__(self, channel: "Channel", number: int) -> None:
        super().__init__(channel, number)
        self._gone = asyncio.Event()
        self._responded = False

    async def read(self) -> bytes:
        """As for any stream, but a request body that was cut short raises ConnectionError."""
        data = await super().read()
        if not data and not self._whole and self.method != "CONNECT":
            raise ConnectionResetError("The request was cut short.")
        return data

    def respond(self, status: int, headers: Mapping[str, str]) -> None:
        if self._responded:
            raise RuntimeError("An exchange has one response.")
        head = json.dumps({"status": status, "headers": _end_to_end(headers)}).encode() + b"\n"
        if len(head) > _HEAD_LIMIT:
            raise ValueError("The response's headers are too long.")
        self._responded = True
        if not self._closed and self._channel.send(self._number, memoryview(head)) < len(head):
            self.abort()

    async def write(self, data: bytes) -> None:
        if not self._responded:
            raise RuntimeError("Respond before writing.")
        await super().write(data)

    def close(self) -> None:
        if self._responded:
            super().close()
        else:
            self.abort()

    def abort(self) -> None:
        """Cut the connection inside, so that the client does not take what it got as whole."""
        self._channel.release(self._number, clean=False)

    async def gone(self) -> None:
        """Return once the client has hung up or the sandbox has ended."""
        await self._gone.wait()

    def end(self) -> None:
        super().end()
        if self.method == "CONNECT":
            self._gone.set()

    def cut(self) -> None:
        super().cut()
        self._gone.set()

    async def serve(self, handler: "Handler") -> None:
        """Read the request's head and let the handler answer it, unless the client has left meanwhile."""
        try:
            if await self._read_head() and not self._cut:
                await handler(self)
                self.close()
                self._channel.release(self._number, clean=True)
        finally:
            self.abort()

    async def _read_head(self) -> bool:
        try:
            head = json.loads(await self._next_line(_HEAD_LIMIT))
            self.method, self.target, self.headers = head["method"], head["target"], _end_to_end(head["headers"])
            valid = _TOKEN.fullmatch(self.method) and _TARGET.fullmatch(self.target)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return False
        if self._whole:
            self.end()
        return bool(valid)


Handler = Callable[[Exchange], Awaitable[None]]


def _end_to_end(headers: Mapping[str, Any]) -> dict[str, str]:
    fields = {name.lower(): ", ".join(value) if isinstance(value, list) else value for name, value in headers.items()}
    if not all(_TOKEN.fullmatch(name) and _FIELD.fullmatch(value) for name, value in fields.items()):
        raise ValueError("A header holds a character that HTTP does not allow.")
    dropped = _HOP_BY_HOP | {name.strip().lower() for name in fields.get("connection", "").split(",")}
    return {name: value for name, value in fields.items() if name not in dropped}
