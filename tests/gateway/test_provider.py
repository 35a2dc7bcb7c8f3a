import asyncio
import json

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.errors import BadInput, BudgetSpent, Fatal, Fault
from dsheval.gateway import provider
from dsheval.gateway.budget import Meter
from dsheval.gateway.client import Completion, ModelClient
from dsheval.gateway.conversation import Reply
from dsheval.gateway.throttle import Throttle
from dsheval.gateway.wire import WIRES
from dsheval.spec.model import REFERENCE, Model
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


@pytest.mark.parametrize(
    ("headers", "pause"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "6500"}, 6.5),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "Wed, 21 Oct 99999999999999999999 07:28:00 GMT"}, None),
        ({"retry-after": "soon"}, None),
    ],
)
def test_retry_after_is_milliseconds_seconds_or_a_date(headers, pause):
    assert provider._retry_after(headers) == pause


@pytest.mark.parametrize(
    ("refusal", "outcome", "tries"),
    [
        (Raw(408, headers=AT_ONCE), Completion, 2),
        (Raw(409, headers=AT_ONCE), Completion, 2),
        (Raw(424, headers=AT_ONCE | {"x-should-retry": "true"}), Completion, 2),
        (Raw(405), Fault, 1),
        (Raw(500, headers={"x-should-retry": "false"}), Fault, 1),
        (Raw(429, b'{"error": {"code": "insufficient_quota"}}'), Fatal, 1),
        (Raw(400, b'{"error": {"message": "Your credit balance is too low to access the API"}}'), Fatal, 1),
        (Raw(400, b'{"error": {"message": "no tool is named insufficient_quota"}}'), provider.Rejected, 1),
    ],
)
def test_what_is_retried_is_what_the_makers_clients_retry(model_server, refusal, outcome, tries):
    server = model_server(scripted(refusal, Reply("yes")))
    assert (type(calls(server.url)[0]), len(server.requests)) == (outcome, tries)


def test_broken_replies_in_a_row_stop_further_calls(model_server, monkeypatch):
    monkeypatch.setattr(provider, "FAILURES_IN_A_ROW", 2)
    server = model_server(scripted(Raw(200, b"<html>")))
    assert ([type(outcome) for outcome in calls(server.url, 3)], len(server.requests)) == ([Fault, Fatal, Fatal], 2)


def test_blank_lines_before_a_whole_reply_are_passed_over(model_server):
    server = model_server(scripted(Raw(200, [b"\n", b"\n", b'{"choices": [{"message": {"content": "yes"}}]}'])))
    assert calls(server.url)[0].text == "yes"


@pytest.mark.parametrize(("packet", "headers"), [(b"\n", {}), (b": keep-alive\n\n", STREAM)])
def test_keep_alives_do_not_hold_a_call_for_ever(model_server, monkeypatch, packet, headers):
    monkeypatch.setattr(provider, "LONGEST_KEEP_ALIVE", 0)
    server = model_server(scripted(Raw(200, [packet] * 3, headers)))
    assert "did not answer" in str(calls(server.url)[0])


def test_a_keep_alive_is_time_in_the_queue_at_first_and_silence_later():
    clocks, forwarded = [], []

    async def packets():
        for packet in (b": keep-alive\n\n", chunk("a"), b": keep-alive\n\n", chunk("", "stop")):
            clocks.append((request.sent, request.heard))
            yield packet

    async def forward(kind, text):
        forwarded.append((text, request.usage.total > 0))

    transport = httpx.MockTransport(lambda _: httpx.Response(200, headers=STREAM, content=packets()))
    request = provider.Request(WIRES["openai"], "http://127.0.0.1:1", {"stream": True}, forward, transport)
    asyncio.run(provider.Provider(REFERENCE, None).call(request))
    sent, queued, speaking, stalled = clocks
    assert sent[0] < queued[0] == speaking[0] < speaking[1]
    assert stalled == speaking
    assert [(text.endswith("[DONE]\n\n"), metered) for text, metered in forwarded] == [(False, False)] * 3 + [
        (True, True)
    ]


@pytest.mark.parametrize("hangs", [False, True], ids=["dropped", "held-open"])
def test_a_closed_stream_is_whole_whatever_becomes_of_its_connection(model_server, hangs):
    def packets():
        yield chunk("yes", "stop") + b"data: [DONE]\n\n"
        server.closing.wait(None if hangs else 0)

    server = model_server(scripted(Raw(200, packets(), STREAM, cut=True)))
    assert calls(server.url)[0].text == "yes"


def test_a_key_that_a_stream_quotes_is_hidden(model_server):
    server = model_server(scripted(Raw(200, [chunk(KEY, "stop")], STREAM)))
    assert calls(server.url)[0].text == "[redacted]"


@pytest.mark.parametrize(
    ("pages", "names"),
    [
        ({None: {"data": [{"id": "a/1"}], "has_more": True}, "a/1": {"data": [{"id": "b"}]}}, ["a/1", "b"]),
        ({key: {"data": [{"id": "a"}], "has_more": True} for key in (None, "a")}, ["a"]),
        ({None: [{"id": "a"}]}, ["a"]),
    ],
    ids=["paged", "stuck", "bare"],
)
def test_every_page_of_models_is_read(monkeypatch, pages, names):
    async def get(self, wire, path):
        return json.dumps(pages[httpx.URL(path).params.get("after_id")])

    monkeypatch.setattr(provider.Provider, "get", get)
    assert asyncio.run(ModelClient(REFERENCE, None).models()) == names


def test_a_key_that_was_pasted_badly_is_refused_without_being_quoted():
    with pytest.raises(BadInput, match="copy it again") as refusal:
        ModelClient(Model(name="m", base_url="http://127.0.0.1:1", model="m"), KEY + "\u200b")
    assert KEY not in repr(refusal.value)
