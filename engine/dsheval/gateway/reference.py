"""A brain served in the wire format of a real model."""

import json

import httpx

from dsheval.digest import digest_of
from dsheval.gateway.conversation import Brain
from dsheval.gateway.wire import WIRES
from dsheval.gateway.wire.base import MALFORMED, tokens_in
from dsheval.records.transcript import Usage


def serve(brain: Brain) -> httpx.MockTransport:
    return httpx.MockTransport(lambda request: answer(brain, request.url.path, request.content))


def answer(brain: Brain, path: str, content: bytes) -> httpx.Response:
    wire = next(wire for wire in WIRES.values() if path.endswith(wire.path))
    try:
        body = json.loads(content)
        conversation = wire.conversation(body)
    except MALFORMED:
        return httpx.Response(400, json={"error": {"message": "the request is not in the API's format"}})
    reply = brain(conversation)
    generated = reply.text + "".join(json.dumps(call.arguments, ensure_ascii=False) for call in reply.calls)
    usage = Usage(input=tokens_in(len(content)), output=tokens_in(len(generated.encode(errors="replace"))))
    whole = wire.whole(reply, usage, body["model"], digest_of(body["messages"])[:16])
    if body.get("stream"):
        return httpx.Response(200, headers={"content-type": "text/event-stream"}, content="".join(wire.events(whole)))
    return httpx.Response(200, headers={"content-type": "application/json"}, content=json.dumps(whole))
