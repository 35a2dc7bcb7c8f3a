"""The interface that both back ends share."""

import asyncio
import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator

from dsheval_sandbox.box import Box, Finished, Limits, Mount, SandboxError
from dsheval_sandbox.mounts import prepare
from dsheval_sandbox.process import Process, in_thread, uninterrupted
from dsheval_sandbox.running import Running
from dsheval_sandbox.stream import Exchange, Handler


class Sandbox(ABC):
    name: str

    @abstractmethod
    def _process(self, mounts: tuple[Mount, ...], limits: Limits) -> Process: ...

    @contextlib.asynccontextmanager
    async def open(self, box: Box, handler: Handler | None = None) -> AsyncIterator[Running]:
        """Start the box. Leaving the block in any way kills it, and returns once no process can still write."""
        _check_text(box)
        mounts = await uninterrupted(in_thread(prepare, box))
        running = Running(self._process(mounts, box.limits), box, mounts, handler or _refuse)
        try:
            await running.start()
            yield running
        finally:
            failure = await uninterrupted(running.finish())
        if failure:
            raise failure

    async def run(self, box: Box, seconds: float, handler: Handler | None = None) -> Finished:
        """Run the command to its end, with nothing to read."""
        stdout = bytearray()
        timed_out = False
        async with self.open(box, handler) as running:
            running.stdio.close()
            running.control.close()
            try:
                async with asyncio.timeout(seconds):
                    while data := await running.stdio.read():
                        stdout += data
                    await running.wait()
            except TimeoutError:
                timed_out = True
                await running.kill()
            code = await running.wait()
        return Finished(code, bytes(stdout), running.stderr(), timed_out, running.overrun)


async def _refuse(exchange: Exchange) -> None:
    exchange.respond(403, {"content-length": "0"})


def _check_text(box: Box) -> None:
    """Node would refuse these too, but would quote the value, which may be a secret."""
    if not box.command or not box.command[0] or "\0" in "".join((*box.command, box.cwd)):
        raise SandboxError("A sandbox needs a command, with no NUL character in it.")
    for name, value in box.env.items():
        if not name or "=" in name or "\0" in name + value:
            raise SandboxError(f"The variable {name!r} cannot be set: remove any NUL, and any '=' in its name.")
