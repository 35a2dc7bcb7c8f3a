"""DSH with as little around it as can be: bubblewrap and the bridge, but no relay, gateway, limits or records.

The mounts, profile and system-call filter are dsheval's. The sandbox shares the benchmark's network namespace, where
there is only the stand-in.
"""

import asyncio
import json
import socket
import subprocess
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from benchmarks import offline
from dsheval.host.profile import Profile, Runtime, box_for, make_workspaces, workspace
from dsheval.sources.cache import Cache
from dsheval_sandbox import Box, Sandbox, bwrap, choose, mounts, rootfs, seccomp

PATIENCE = 300
Wait = Callable[[Awaitable[Any], Literal["boot", "turn"]], Awaitable[Any]]


@cache
def bubblewrap() -> Sandbox:
    return choose("bwrap", Cache(progress=False).bwrap)


def start(box: Box, control: int | None = None, **streams: Any) -> subprocess.Popen[bytes]:
    """The command finds `control` as its descriptor 3."""
    offline.require()
    launch, staged = bwrap._launcher(vars(bubblewrap())["_program"], mounts.prepare(box))
    isolation = [word for word in bwrap._ISOLATION if word != "--unshare-net"]
    variables = [word for pair in {**rootfs.ENVIRONMENT, **box.env}.items() for word in ("--setenv", *pair)]
    shell = ("/bin/bash", "-c", f'exec "$@" 3<&{control or 0}', "-")
    with ExitStack() as held:
        etc = rootfs.etc_files(mounts.NOBODY, mounts.NOBODY)
        files = {path: bwrap._readable(data, held) for path, data in etc.items()}
        calls = bwrap._readable(seccomp.program(), held)
        options = [*isolation, "--seccomp", str(calls), *bwrap._layout(staged, box.limits, files)[:-2], *variables]
        command = [*launch, *options, "--chdir", box.cwd, *shell, *box.command]
        passed = (calls, *files.values(), *([control] if control else []))
        return subprocess.Popen(command, env={}, pass_fds=passed, **streams)


async def at_once(event: Awaitable[Any], kind: str) -> Any:
    return await event


@dataclass
class Dsh:
    process: subprocess.Popen[bytes]
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    wait: Wait

    async def request(self, op: str, **arguments: object) -> None:
        self._send(op=op, id=op, **arguments)
        while (message := await self._receive()).get("id") != op:
            pass
        if "error" in message:
            raise RuntimeError(f"DSH declined `{op}`: {message['error']}")

    async def open(self, session: str) -> None:
        await self.request("open", session=session, workspace=workspace(1))

    async def turn(self, session: str, text: str) -> str:
        self._send(op="prompt", session=session, text=text)
        return str(await self.wait(self._answer(session), "turn"))

    async def stop(self) -> None:
        self._send(op="stop")
        await self.reader.read()
        if code := await asyncio.to_thread(self.process.wait):
            raise RuntimeError(f"DSH exited with {code}")

    async def _answer(self, session: str) -> str:
        answer, ended = "", False
        while True:
            event = await self._receive()
            kind = event.get("type") if event.get("session") == session else None
            if event.get("type") == "tool/permit":
                self._send(op="permit", ticket=event["data"]["ticket"])
            elif kind == "assistant/message":
                answer = "".join(block.get("text", "") for block in event["data"]["message"]["content"]) or answer
            elif kind == "idle" and ended:
                return answer
            ended |= kind == "turn/end"

    async def _receive(self) -> dict[str, Any]:
        if line := await asyncio.wait_for(self.reader.readline(), PATIENCE):
            return dict(json.loads(line))
        raise ConnectionError

    def _send(self, **message: object) -> None:
        self.writer.write(json.dumps(message).encode() + b"\n")


@asynccontextmanager
async def boot(runtime: Runtime, profile: Profile, state: Path, own: Path, wait: Wait = at_once) -> AsyncIterator[Dsh]:
    """`own` takes the profile and whatever DSH unpacks. Leaving the block stops DSH gracefully."""
    make_workspaces(state, 1)
    near, far = socket.socketpair()
    with tempfile.TemporaryFile() as log:
        streams = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log}
        with far:
            process = start(box_for(runtime, profile, state, own), far.fileno(), **streams)
        dsh = Dsh(process, *await asyncio.open_connection(sock=near, limit=1 << 25), wait)
        with process:
            try:
                await wait(dsh.request("rows"), "boot")
                yield dsh
                await dsh.stop()
            except ConnectionError:
                log.seek(0)
                raise RuntimeError(f"DSH ended early\n{log.read()[-2000:].decode(errors='replace')}") from None
            finally:
                process.kill()
                dsh.writer.close()
