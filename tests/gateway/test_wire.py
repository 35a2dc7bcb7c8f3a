import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.errors import Fault
from dsheval.gateway.conversation import Call, Message, Reply
from dsheval.gateway.wire import WIRES
from dsheval.gateway.wire.base import Tally
from dsheval.gateway.wire.stream import Stream
from dsheval.records.transcript import Usage
from dsheval.spec.model import Model

wires = pytest.mark.parametrize("wire", WIRES.values(), ids=list(WIRES))
KEYS = ["choices", "delta", "message", "content", "usage", "text", "type", "finish_reason", "stop_reason", "error"]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*KEYS, "prompt_tokens", "completion_tokens", "input_tokens"]), inner)
    ),
    max_leaves=12,
)


def model(**fields):
    return Model(name="m", base_url="http://127.0.0.1:1/v1", model="the-model", **fields)


@wires
@given(text=st.text(), tool=st.booleans())
def test_a_reply_reads_the_same_whole_and_streamed(wire, text, tool):
    usage = Usage(input=70, output=9)
    whole = wire.whole(Reply(text, (Call("t", {"a": text}),) * tool), usage, "m", "id")
    at_once, streamed = Tally(), Tally()
    wire.read(json.dumps(whole), at_once)
    Stream(wire, streamed).feed("".join(wire.events(whole)).encode())
    for tally in (at_once, streamed):
        assert (tally.text, tally.used_tools, tally.finish, wire.usage(tally, 0)) == (text, tool, "stop", usage)


@wires
@given(value=values)
def test_any_json_is_read_or_is_a_fault_and_never_costs_less_than_nothing(wire, value):
    tally = Tally()
    try:
        wire.read(json.dumps(value), tally)
    except Fault as fault:
        assert "provider" in str(fault)
    assert wire.usage(tally, 40).total > 0
    assert isinstance(tally.text, str)


@wires
def test_the_model_overrides_what_the_sandbox_asks_for(wire):
    asked = {"model": "dear", "messages": [], "max_tokens": 256000, "n": 99, "temperature": 2, "thinking": {}}
    shaped = wire.shape(asked | {"dsh_session_log": {}}, model(temperature=0, max_tokens=500))
    assert shaped == {"model": "the-model", "messages": [], "max_tokens": 500, "temperature": 0}


@wires
def test_a_tool_that_the_provider_would_run_is_refused(wire):
    with pytest.raises(ValueError, match="only function tools"):
        wire.shape({"messages": [], "tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]}, model())


@pytest.mark.parametrize(
    ("api", "usage"),
    [
        ("openai", {"prompt_tokens": 100, "completion_tokens": 7, "prompt_cache_hit_tokens": 40}),
        ("openai", {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 40}}),
        (
            "anthropic",
            {"input_tokens": 50, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 40, "output_tokens": 7},
        ),
    ],
)
def test_input_includes_cached_tokens_in_every_dialect(api, usage):
    assert WIRES[api].usage(Tally(finish="stop", usage=usage), 0) == Usage(input=100, cached=40, output=7)


@wires
def test_missing_usage_is_estimated_so_that_the_budget_still_binds(wire):
    assert wire.usage(Tally(finish="stop", size=40), 400) == Usage(input=100, output=10, estimated=True)


@pytest.mark.parametrize("base", ["https://a.test/anthropic", "https://a.test/anthropic/v1/"])
def test_the_anthropic_version_is_not_doubled(base):
    assert WIRES["anthropic"].url(base, "messages") == "https://a.test/anthropic/v1/messages"


def test_both_apis_give_one_conversation():
    call = {"function": {"name": "t", "arguments": '{"a": 1}'}}
    openai = [
        {"role": "system", "content": "S"},
        {"role": "user", "content": "one"},
        {"role": "user", "content": [{"type": "text", "text": "two"}]},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "R"},
    ]
    anthropic = [
        {"role": "user", "content": [{"type": "text", "text": "one"}, {"type": "text", "text": "two"}]},
        {"role": "assistant", "content": [{"type": "tool_use", "name": "t", "input": {"a": 1}}]},
        {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "R"}]}]},
    ]
    expected = (
        Message("system", "S"),
        Message("user", "one"),
        Message("user", "two"),
        Message("assistant", "", (Call("t", {"a": 1}),)),
        Message("tool", "R"),
    )
    assert WIRES["openai"].conversation({"messages": openai}).messages == expected
    assert WIRES["anthropic"].conversation({"system": "S", "messages": anthropic}).messages == expected


@wires
@pytest.mark.parametrize(
    "block",
    [
        {"type": "image_url", "image_url": {"url": "https://a.test/?secret"}},
        {"type": "image_url", "image_url": "https://a.test/?secret"},
        {"type": "tool_result", "content": [{"type": "image", "source": {"type": "url", "url": "https://a.test/"}}]},
    ],
)
def test_the_provider_cannot_be_made_to_fetch_a_url(wire, block):
    with pytest.raises(ValueError, match="fetch"):
        wire.shape({"messages": [{"role": "user", "content": [block]}]}, model())


@wires
def test_a_url_in_a_tool_call_and_an_inline_image_pass(wire):
    blocks = [{"type": "tool_use", "input": {"url": "https://a.test/"}}, {"image_url": {"url": "data:image/png,x"}}]
    messages = [{"role": "assistant", "content": blocks}]
    assert wire.shape({"messages": messages}, model())["messages"] == messages
