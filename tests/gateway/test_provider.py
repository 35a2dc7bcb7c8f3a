import asyncio
import json

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.errors import BadInput, BudgetSpent, Fatal, Fault
from dsheval.gateway import provider
from dsheval.gateway.budget import Meter
from dsheval.gateway.client import ModelClient
from dsheval.gateway.conversation import Reply
from dsheval.gateway.throttle import Throttle
from dsheval.spec.model import Model
from support.model_server import Raw
from support.runs import KEY

STREAM = {"content-type": "text/event-stream"}
AT_ONCE = {"retry-after": "0"}


def chunk(text, finish=None):
    choice = {"delta": {"content": text}, "finish_reason": finish}
    return f"data: {json.dumps({'choices': [choice]}, ensure_ascii=False)}\r\n\r\n".encode()


def calls(url, count=1, meter=None, transport=None, **fields):
    """The outcome of each call in turn: a completion or an exception."""

    async def run():
        model = Model(name="m", base_url=url, model="m", **fields)
        async with ModelClient(model, KEY, transport, meter=meter) as client:
            return [(await asyncio.gather(client.complete("hi"), return_exceptions=True))[0] for _ in range(count)]

    return asyncio.run(run())


def scripted(*replies):
    queue = list(replies)

    def brain(conversation):
        reply = queue.pop(0) if len(queue) > 1 else queue[0]
        if isinstance(reply, Raw):
            raise reply
        return reply

    return brain


@pytest.mark.parametrize(("api", "header"), [("openai", "authorization"), ("anthropic", "x-api-key")])
def test_a_call_carries_the_key_and_is_metered(model_server, api, header):
    server, meter = model_server(scripted(Reply("yes"))), Meter()
    (reply,) = calls(server.url, meter=meter, api=api)
    assert (reply.text, reply.finish, meter.spent) == ("yes", "stop", reply.usage.total)
    assert KEY in server.requests[0].headers[header]


@pytest.mark.parametrize("status", [401, 402, 403, 404, 302])
def test_a_refused_key_or_address_is_tried_once_and_never_quoted(model_server, status):
    server = model_server(scripted(Raw(status, f"bad key {KEY}".encode())))
    outcomes = calls(server.url, 3)
    assert all(isinstance(outcome, Fatal) and str(status) in str(outcome) for outcome in outcomes)
    assert len(server.requests) == 1
    assert KEY not in str(outcomes[0])


@pytest.mark.parametrize("status", [429, 500, 503, 529])
def test_a_passing_failure_is_retried_and_not_billed(model_server, status):
    server, meter = model_server(scripted(Raw(status, headers=AT_ONCE), Reply("yes"))), Meter()
    (reply,) = calls(server.url, meter=meter)
    assert (reply.text, len(server.requests), meter.spent) == ("yes", 2, reply.usage.total)


def test_an_outage_that_lasts_stops_further_calls(model_server, monkeypatch):
    monkeypatch.setattr(provider, "FAILURES_IN_A_ROW", 2)
    server = model_server(scripted(Raw(503, headers=AT_ONCE)))
    assert [type(outcome) for outcome in calls(server.url, 3)] == [Fault, Fatal, Fatal]
    assert len(server.requests) == 2 * (provider.RATE_LIMIT_RETRIES + 1)


@pytest.mark.parametrize(
    "reply",
    [
        Raw(200, [chunk("half")], STREAM, cut=True),
        Raw(200, [chunk("half")], STREAM),
        Raw(200, [chunk("half"), b'data: {"error": {"message": "overloaded"}}\n\n'], STREAM),
        Raw(200, b"<html>a login page</html>"),
        Raw(200, b""),
        Raw(200, b'{"choices": []}'),
        Raw(200, [b"x" * (1 << 20)] * 9),
    ],
    ids=["dropped", "unfinished", "error-event", "html", "blank", "no-choice", "huge"],
)
def test_a_broken_reply_is_a_fault_that_counts_against_the_budget(model_server, reply):
    server, meter = model_server(scripted(reply)), Meter()
    assert type(calls(server.url, meter=meter)[0]) is Fault
    assert meter.spent > 0
    assert len(server.requests) == 1


def test_silence_is_a_fault(model_server):
    server = model_server(lambda conversation: server.closing.wait() and Reply("late"))
    assert "silent for 0.2 s" in str(calls(server.url, timeout_seconds=0.2)[0])


def test_no_call_starts_once_the_budget_is_spent(model_server):
    server = model_server(scripted(Reply("yes")))
    assert isinstance(calls(server.url, 2, Meter(limit=1))[1], BudgetSpent)
    assert len(server.requests) == 1


@given(texts=st.lists(st.text("a\u2028\r\n汉", max_size=4), max_size=3), size=st.integers(1, 40))
def test_a_stream_reads_the_same_however_it_is_cut_into_packets(texts, size):
    stream = b": ping\r\n\r\n" + b"".join(map(chunk, texts)) + chunk("", "stop") + b"data: [DONE]\r\n\r\n"

    async def packets():
        for start in range(0, len(stream), size):
            yield stream[start : start + size]

    transport = httpx.MockTransport(lambda request: httpx.Response(200, headers=STREAM, content=packets()))
    assert calls("http://127.0.0.1:1", transport=transport)[0].text == "".join(texts)


def test_a_rate_limit_halves_the_calls_in_flight_and_success_restores_them():
    async def most_at_once(throttle):
        flying = []

        async def call():
            async with throttle.slot():
                flying.append(1)
                await asyncio.sleep(0)
                seen = len(flying)
                flying.pop()
            return seen

        return max(await asyncio.gather(*(call() for _ in range(30))))

    async def run():
        throttle = Throttle(8)
        seen = [await most_at_once(throttle)]
        throttle.slow_down(0)
        seen.append(await most_at_once(throttle))
        for _ in range(100):
            throttle.succeeded()
        return [*seen, await most_at_once(throttle)]

    assert asyncio.run(run()) == [8, 4, 8]


@pytest.mark.parametrize(("header", "pause"), [("7", 7), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("soon", None)])
def test_retry_after_is_seconds_or_a_date(header, pause):
    assert provider._retry_after(header) == pause


def test_a_key_that_was_pasted_badly_is_refused_without_being_quoted():
    with pytest.raises(BadInput, match="copy it again") as refusal:
        ModelClient(Model(name="m", base_url="http://127.0.0.1:1", model="m"), KEY + "\u200b")
    assert KEY not in repr(refusal.value)
