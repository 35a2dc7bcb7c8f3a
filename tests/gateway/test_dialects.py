"""What each provider's API needs in a request, and may say in a reply."""

import json

import pytest

from dsheval.errors import Fault
from dsheval.gateway.wire import WIRES
from dsheval.gateway.wire.base import Tally
from dsheval.records.transcript import Usage
from dsheval.spec.model import Model

DEEPSEEK, OPENAI, ANTHROPIC = "https://api.deepseek.com", "https://api.openai.com/v1", "https://api.anthropic.com"
ON, OFF = ({"thinking": {"type": kind}} for kind in ("enabled", "disabled"))
CAP, EFFORT = {"max_tokens": 500}, {"output_config": {"effort": "high"}}


def shaped(url, body=None, **fields):
    model = Model(name="m", base_url=url, model="m", max_tokens=500, **fields)
    return WIRES[model.api].shape({"messages": []} | (body or {}), model)


@pytest.mark.parametrize(
    ("url", "fields", "sent"),
    [
        (DEEPSEEK, {"thinking": "high"}, CAP | ON | {"reasoning_effort": "high"}),
        (DEEPSEEK, {"thinking": "off"}, CAP | OFF),
        (DEEPSEEK, {"thinking": "high", "api": "anthropic"}, CAP | ON | EFFORT),
        (OPENAI, {}, {"max_completion_tokens": 500}),
        (OPENAI, {"thinking": "medium"}, {"max_completion_tokens": 500, "reasoning_effort": "medium"}),
        (OPENAI, {"thinking": "off"}, {"max_completion_tokens": 500, "reasoning_effort": "none"}),
        (ANTHROPIC, {"thinking": "high", "api": "anthropic"}, CAP | EFFORT | {"thinking": {"type": "adaptive"}}),
        (ANTHROPIC, {"thinking": "off", "api": "anthropic"}, CAP | OFF),
        ("https://relay.test/v1", {}, CAP),
        ("https://relay.test/v1", {"dialect": "standard"}, {"max_completion_tokens": 500}),
    ],
)
def test_thinking_and_the_cap_are_spelled_as_the_provider_reads_them(url, fields, sent):
    assert shaped(url, **fields) == {"model": "m", "messages": []} | sent


@pytest.mark.parametrize(
    ("asked", "thinking", "cap"), [(OFF, "off", 20), (ON, "high", 20), (OFF, "high", 500), ({}, None, 500)]
)
def test_thinking_that_the_sender_did_not_ask_for_does_not_eat_its_small_cap(asked, thinking, cap):
    assert shaped(DEEPSEEK, asked | {"max_tokens": 20}, thinking=thinking)["max_tokens"] == cap


@pytest.mark.parametrize(("url", "added"), [(DEEPSEEK, ""), (OPENAI, None)])
def test_every_earlier_turn_of_a_tool_loop_has_its_reasoning_for_deepseek(url, added):
    messages = [{"role": "user"}, {"role": "assistant", "reasoning_content": "hm"}, {"role": "assistant"}]
    sent = shaped(url, {"messages": messages, "tools": [{"type": "function"}]}, thinking="high")
    assert [message.get("reasoning_content") for message in sent["messages"]] == [None, "hm", added]


@pytest.mark.parametrize(("kind", "opted"), [("tool_addition", True), ("tool_removal", True), ("text", False)])
def test_a_change_of_tools_in_a_session_is_sent_with_its_opt_in(kind, opted):
    body = {"messages": [{"role": "user", "content": "hi"}, {"role": "system", "content": [{"type": kind}]}]}
    assert ("anthropic-beta" in WIRES["anthropic"].headers(None, body)) == opted


@pytest.mark.parametrize("reason", ["insufficient_system_resource", "aborted", "error"])
def test_a_reply_that_the_provider_broke_off_is_no_answer(reason):
    reply = {"choices": [{"message": {"content": "Thurs"}, "finish_reason": reason}]}
    with pytest.raises(Fault, match=f"broke off its reply: {reason}"):
        WIRES["openai"].read(json.dumps(reply), Tally())


@pytest.mark.parametrize(("reason", "finish"), [("model_context_window_exceeded", "length"), ("refusal", "refusal")])
def test_anthropics_other_stop_reasons(reason, finish):
    WIRES["anthropic"].read(json.dumps({"content": [], "stop_reason": reason}), tally := Tally())
    assert tally.finish == finish


@pytest.mark.parametrize(
    ("reported", "usage"),
    [
        ({"total_tokens": 150}, Usage(input=100, output=50)),
        ({"total_tokens": None, "prompt_tokens_details": None}, Usage(input=100, output=7)),
        ({"prompt_cache_hit_tokens": 900}, Usage(input=100, cached=100, output=7)),
        ({"completion_tokens": 1 << 64}, Usage(input=10, estimated=True)),
    ],
    ids=["reasoning-in-the-total", "nulls", "more-cached-than-sent", "too-large-to-record"],
)
def test_odd_usage(reported, usage):
    reply = {"choices": [{"message": {}}], "usage": {"prompt_tokens": 100, "completion_tokens": 7} | reported}
    WIRES["openai"].read(json.dumps(reply), tally := Tally())
    assert WIRES["openai"].usage(tally, 40) == usage
