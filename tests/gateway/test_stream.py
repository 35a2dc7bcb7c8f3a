import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.gateway.conversation import Reply
from dsheval.gateway.wire import WIRES
from dsheval.gateway.wire.base import Tally
from dsheval.gateway.wire.stream import Stream
from dsheval.records.transcript import Usage

wires = pytest.mark.parametrize("wire", WIRES.values(), ids=list(WIRES))


def events(wire):
    return "".join(wire.events(wire.whole(Reply("汉"), Usage(input=7, output=1), "m", "id")))


def read(wire, content, size=1 << 20):
    """The tally, what was passed on as it came, and what was kept to the end."""
    stream = Stream(wire, tally := Tally())
    early = "".join(stream.feed(content[start : start + size]) for start in range(0, len(content), size))
    return tally, early, stream.end()


@wires
@given(
    mark=st.sampled_from(["", "\ufeff"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    closing=st.booleans(),
    missing=st.integers(0, 2),
    size=st.integers(1, 90),
)
def test_however_a_finished_stream_is_framed_dsh_gets_it_in_the_usual_form(wire, mark, ending, closing, missing, size):
    text = events(wire) if closing else events(wire).removesuffix(wire.closing)
    tally, early, late = read(wire, (mark + text[: len(text) - missing].replace("\n", ending)).encode(), size)
    assert (tally.text, tally.finish, early + late) == ("汉", "stop", events(wire))
    assert late.endswith(wire.closing)


@wires
def test_an_unfinished_stream_is_not_closed(wire):
    first = events(wire).partition("\n\n")[0] + "\n\n"
    assert read(wire, first.encode())[1:] == (first, "")


@wires
def test_keep_alives_are_passed_on_and_are_not_the_reply(wire):
    stream, text = Stream(wire, Tally()), ': keep-alive\n\nevent: ping\ndata: {"type": "ping"}\n\n'
    assert (stream.feed(text.encode()), stream.events) == (text, 0)
