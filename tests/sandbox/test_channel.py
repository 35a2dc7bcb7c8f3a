"""The host's end of the channel, against a relay that sends whatever it likes."""

import asyncio
import contextlib
import json
from unittest.mock import Mock

import pytest
from h2.connection import H2Connection
from h2.exceptions import H2Error
from hypothesis import given, settings
from hypothesis import strategies as st

from dsheval_sandbox import Limits
from dsheval_sandbox.channel import WINDOW, Channel


class Relay:
    def __init__(self, path="/stdio", **limits):
        self.streams, self.overruns = [], []
        writer = Mock(**{"transport.get_write_buffer_size.return_value": 0})
        self.channel = Channel(writer, Limits(**limits), self.accept, self.overruns.append)
        self.h2 = H2Connection()
        self.h2.initiate_connection()
        self.h2.send_headers(1, [(":method", "POST"), (":scheme", "http"), (":authority", "host"), (":path", path)])
        self.channel.receive(self.h2.data_to_send())

    def accept(self, path, stream):
        self.streams.append(stream)
        return True

    def send(self, data, kind=0, flags=0, stream=1):
        self.channel.receive(len(data).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + data)


@settings(max_examples=60)
@given(st.lists(st.text("a\n", max_size=9).map(str.encode), max_size=6), st.booleans())
def test_lines_are_whole_however_they_arrive(chunks, whole):
    async def read():
        relay = Relay(line=6)
        lines = []

        async def collect():
            while line := await relay.streams[0].readline():
                lines.append(line)

        reading = asyncio.create_task(collect())
        for chunk in chunks:
            relay.send(chunk)
            await asyncio.sleep(0)
        relay.send(b"", flags=whole)
        relay.channel.shut(None)
        await reading
        return lines, relay.overruns

    sent = b"".join(chunks).splitlines(keepends=True)
    fitting = next((sent[:index] for index, line in enumerate(sent) if len(line) > 6), sent)
    expected = [line for line in fitting if whole or line.endswith(b"\n")]
    assert asyncio.run(read()) == (expected, ["output"] * (fitting != sent))


frames = st.tuples(st.binary(max_size=12), st.integers(0, 11), st.sampled_from([0, 1, 4, 5, 8]), st.integers(0, 3))


@settings(max_examples=150)
@given(st.lists(frames, max_size=4))
def test_any_frames_are_taken_or_refused_as_a_protocol_error(sent):
    async def receive():
        relay = Relay()
        with contextlib.suppress(H2Error):
            for frame in sent:
                relay.send(*frame)
        relay.channel.shut(None)
        return await relay.streams[0].read()

    assert len(asyncio.run(receive())) <= sum(len(frame[0]) for frame in sent)


async def test_sending_past_the_window_is_refused():
    relay = Relay()
    relay.send(bytes(WINDOW))
    with pytest.raises(H2Error):
        relay.send(b"x")


@pytest.mark.parametrize(
    "head",
    [
        [],
        {"method": "GET"},
        {"method": "GET", "target": 1, "headers": {}},
        {"method": "GET", "target": "/ HTTP/1.1\r\nx: y", "headers": {}},
        {"method": "G T", "target": "/", "headers": {}},
        {"method": "GET", "target": "/", "headers": {"a": "b\r\nc: d"}},
        {"method": "GET", "target": "/", "headers": {"a": {}}},
    ],
)
async def test_a_malformed_request_reaches_no_handler(head):
    relay, handler = Relay("/exchange"), Mock()
    relay.send(json.dumps(head).encode() + b"\n")
    await relay.streams[0].serve(handler)
    await relay.streams[0].gone()
    handler.assert_not_called()
