"""The host's end of the HTTP/2 connection to the relay, which is trusted no more than the command beside it."""

import asyncio
import contextlib
from collections.abc import Callable

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import H2Error
from h2.settings import SettingCodes, Settings

from dsheval_sandbox.box import MIB, Limits, SandboxError
from dsheval_sandbox.stream import Exchange, Stream

WINDOW = MIB // 2
_CONNECTION_WINDOW = 1 << 30
_UNSENT_LIMIT = 256 * MIB


class Channel:
    """Flow control bounds what is held for each stream to one window, until its reader takes it.

    `accept` is told of each stream that the relay opens, and says whether it is wanted.
    """

    def __init__(
        self,
        writer: asyncio.StreamWriter,
        limits: Limits,
        accept: Callable[[str, Stream], bool],
        overrun: Callable[[str], None],
    ) -> None:
        self.limits = limits
        self.overrun = overrun
        self.failure: SandboxError | None = None
        self._writer = writer
        self._accept = accept
        self._streams: dict[int, Stream] = {}
        self._credit: dict[int, int] = {}
        self._received = 0
        self._room = asyncio.Event()
        self._flushing = False
        self._h2 = H2Connection(H2Configuration(client_side=False, header_encoding="latin-1"))
        settings = {SettingCodes.INITIAL_WINDOW_SIZE: WINDOW, SettingCodes.MAX_FRAME_SIZE: WINDOW}
        self._h2.local_settings = Settings(client=False, initial_values=settings)
        self._h2.max_inbound_frame_size = WINDOW
        self._h2.initiate_connection()
        self._h2.increment_flow_control_window(_CONNECTION_WINDOW)
        self._flush()

    def receive(self, data: bytes) -> None:
        """Take bytes from the relay. Raises H2Error if they are not HTTP/2."""
        for event in self._h2.receive_data(data):
            self._dispatch(event)
        if self._writer.transport.get_write_buffer_size() > _UNSENT_LIMIT:
            raise H2Error("The relay asks for replies and does not read them.")
        self._flush_soon()

    def shut(self, failure: SandboxError | None) -> None:
        """End every stream. With a failure, those that were not whole raise it."""
        self.failure = failure
        for number in list(self._streams):
            self._forget(number)

    def send(self, number: int, data: memoryview) -> int:
        """Send as much as the stream's window takes, and say how much that was."""
        try:
            size = min(len(data), self._space(number))
            if size:
                self._h2.send_data(number, bytes(data[:size]))
        except H2Error:
            self._forget(number)
            return 0
        self._flush_soon()
        return size

    async def room(self, number: int) -> None:
        """Wait until the stream may have room again, or has closed."""
        await self.drain()
        with contextlib.suppress(H2Error):
            if number in self._streams and not self._space(number):
                self._room.clear()
                await self._room.wait()

    async def drain(self) -> None:
        self._flush()
        await self._writer.drain()

    def consumed(self, number: int, size: int) -> None:
        if number not in self._streams:
            return
        self._credit[number] += size
        if self._credit[number] >= WINDOW // 4:
            with contextlib.suppress(H2Error, KeyError):
                self._h2.increment_flow_control_window(self._credit[number], number)
            self._credit[number] = 0
            self._flush_soon()

    def half_close(self, number: int) -> None:
        with contextlib.suppress(H2Error):
            self._h2.end_stream(number)
        self._room.set()
        self._flush_soon()
        self._forget_if_closed(number)

    def release(self, number: int, *, clean: bool) -> None:
        """Close both directions. Unless it is clean, the other end sees a cut."""
        if number in self._streams:
            with contextlib.suppress(H2Error):
                self._h2.reset_stream(number, ErrorCodes.NO_ERROR if clean else ErrorCodes.INTERNAL_ERROR)
            self._forget(number)
            self._flush_soon()

    def _space(self, number: int) -> int:
        return max(0, min(self._h2.local_flow_control_window(number), self._h2.max_outbound_frame_size))

    def _dispatch(self, event: events.Event) -> None:
        match event:
            case events.RequestReceived():
                self._open(event.stream_id, {str(name): str(value) for name, value in event.headers}.get(":path", ""))
            case events.DataReceived():
                self._replenish(event.flow_controlled_length)
                if event.stream_id in self._streams:
                    self._streams[event.stream_id].feed(event.data)
            case events.StreamEnded() if event.stream_id in self._streams:
                self._streams[event.stream_id].end()
                self._forget_if_closed(event.stream_id)
            case events.StreamReset():
                self._forget(event.stream_id)
            case events.WindowUpdated() | events.RemoteSettingsChanged():
                self._room.set()
            case events.ConnectionTerminated():
                raise H2Error("The relay closed the connection.")

    def _open(self, number: int, path: str) -> None:
        stream = (Exchange if path == "/exchange" else Stream)(self, number)
        self._streams[number] = stream
        self._credit[number] = 0
        # The same bytes that opened the stream may have reset it already.
        with contextlib.suppress(H2Error):
            self._h2.send_headers(number, [(":status", "200")])
        if not self._accept(path, stream):
            self.release(number, clean=False)

    def _replenish(self, size: int) -> None:
        """The connection's own window is kept open, so that one unread stream holds up no other."""
        self._received += size
        if self._received >= _CONNECTION_WINDOW // 2:
            self._h2.increment_flow_control_window(self._received)
            self._received = 0

    def _forget_if_closed(self, number: int) -> None:
        if number in self._streams and self._streams[number].finished:
            self._forget(number)

    def _forget(self, number: int) -> None:
        if number in self._streams:
            self._streams.pop(number).cut()
            del self._credit[number]
            self._room.set()

    def _flush_soon(self) -> None:
        if not self._flushing:
            self._flushing = True
            asyncio.get_running_loop().call_soon(self._flush)

    def _flush(self) -> None:
        self._flushing = False
        data = self._h2.data_to_send()
        if data and not self._writer.is_closing():
            self._writer.write(data)
