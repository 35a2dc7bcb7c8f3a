"""A streamed reply, read as it arrives."""

import codecs
import io
from collections.abc import Callable

from dsheval.gateway.wire.base import Tally, Wire


class Stream:
    """Takes packets of server-sent events, and gives the whole lines that may be passed on.

    What follows the finish reason is kept until `end`: DSH hangs up once it has that, which would cancel the call
    before it is assessed.
    """

    def __init__(self, wire: Wire, tally: Tally, hide: Callable[[str], str] = str) -> None:
        self.events = 0  # those that bring some of the reply, and so no keep-alive
        self.pending = 0  # the size of the line that has not ended
        self._wire, self._tally, self._hide = wire, tally, hide
        # httpx's own line reader also splits at U+2028, which JSON strings may hold.
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("replace"), True)
        self._rest: list[str] = []
        self._data: list[str] = []
        self._lines: list[str] = []
        self._name = ""

    def feed(self, packet: bytes) -> str:
        self._split(self._decoder.decode(packet))
        return "" if self._tally.finish else self._release()

    def end(self) -> str:
        """Ends a last event that the server left open, and a finished reply that it did not close."""
        self._split(self._decoder.decode(b"", final=True))
        while self.pending or self._data:
            self._split("\n")
        return self._release() + (self._wire.closing if self._tally.finish and not self._tally.closed else "")

    def _split(self, text: str) -> None:
        *ends, rest = text.split("\n")
        for end in ends:
            line, self._rest, self.pending = "".join([*self._rest, end]), [], 0
            self._take(self._hide(line))
        self._rest.append(rest)
        self.pending += len(rest)

    def _take(self, line: str) -> None:
        self._lines.append(line + "\n")
        field, _, value = line.partition(":")
        if field == "data":
            self._data.append(value)
        elif field == "event":
            self._name = value.strip()
        elif not line:
            data, name, self._data, self._name = "\n".join(self._data), self._name, [], ""
            if data.strip() and name != "ping":
                self.events += 1
                self._wire.read(data, self._tally)

    def _release(self) -> str:
        lines, self._lines = self._lines, []
        return "".join(lines)
