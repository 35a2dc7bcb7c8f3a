"""The stand-in model, in a process of its own. It counts its calls, and answers after a set time.

`memory` answers as the reference model does. `echo` repeats the last word, at far less cost than any runner's call.
It listens where a sandbox finds the gateway, so DSH needs no other settings to reach it without one.
"""

import asyncio
import json
import re
import subprocess
import sys
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from dsheval.gateway.conversation import Conversation, Reply
from dsheval.gateway.gate import MODEL_PATH
from dsheval.gateway.reference import answer
from dsheval.gateway.wire import WIRES
from dsheval.host.rows import GATEWAY
from dsheval.protocols.memory.reference import respond
from dsheval.records.transcript import Usage
from dsheval.spec.load import shipped
from dsheval.spec.plugin import Plugin, Reference
from dsheval_sandbox import GATEWAY_PORT

PLUGIN = "dsh-mnemon"
URL = GATEWAY + MODEL_PATH
MODEL = f"kind: Model\nname: stand-in\nbaseUrl: {URL}\nmodel: stand-in\n"
_USAGE = Usage(input=8, output=1)
Answer = Callable[[str, bytes], tuple[str, bytes]]


def run_spec(**keys: object) -> str:
    """A Run on the stand-in, with every other setting at its default."""
    stated = {"kind": "Run", "name": "timed", "model": "stand-in", "budget": {"tokens": 10**10}, **keys}
    return f"{MODEL}---\n" + "".join(f"{key}: {json.dumps(value)}\n" for key, value in stated.items())


@contextmanager
def serving(kind: str, seconds: float = 0) -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-m", __name__, kind, str(seconds)], stdout=subprocess.PIPE) as server:
        try:
            if not (server.stdout and server.stdout.readline()):
                raise RuntimeError("the stand-in model did not start")
            yield
        finally:
            server.kill()


def calls() -> int:
    """How many it has answered since it was last asked."""
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{GATEWAY}/calls") as reply:
        return int(reply.read())


def _memory() -> Answer:
    tools = shipped(Plugin, PLUGIN).reference

    def think(conversation: Conversation) -> Reply:
        return respond(tools if tools and conversation.tools else Reference(), conversation)

    def reply(path: str, body: bytes) -> tuple[str, bytes]:
        response = answer(think, path, body)
        return response.headers["content-type"], response.content

    return reply


def _echo(path: str, body: bytes) -> tuple[str, bytes]:
    wire, request = WIRES["openai"], json.loads(body)
    word = wire.conversation(request).text.rsplit(maxsplit=1)[-1]
    whole = wire.whole(Reply(word), _USAGE, request["model"], "echo") | {"created": 0}
    if request.get("stream"):
        return "text/event-stream", "".join(wire.events(whole)).encode()
    return "application/json", json.dumps(whole).encode()


async def _serve(reply: Answer, seconds: float) -> None:
    count, clock = 0, asyncio.get_running_loop().time

    async def exchange(reader: asyncio.StreamReader) -> tuple[str, str, bytes]:
        nonlocal count
        head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
        path, length = head.split()[1], re.search(r"(?im)^content-length: *(\d+)", head)
        body = await reader.readexactly(int(length[1])) if length else b""
        if path == "/calls":
            told, count = count, 0
            return "200 OK", "text/plain", b"%d" % told
        if not path.startswith(MODEL_PATH):
            return "403 Forbidden", "text/plain", b""
        count, due = count + 1, clock() + seconds
        kind, content = reply(path, body)
        if seconds:
            await asyncio.sleep(due - clock())
        return "200 OK", kind, content

    async def connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                status, kind, content = await exchange(reader)
                head = f"HTTP/1.1 {status}\r\ncontent-type: {kind}\r\ncontent-length: {len(content)}\r\n\r\n"
                writer.write(head.encode() + content)
        writer.close()

    server = await asyncio.start_server(connection, "127.0.0.1", GATEWAY_PORT)
    print("listening", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve({"memory": _memory, "echo": lambda: _echo}[sys.argv[1]](), float(sys.argv[2])))
