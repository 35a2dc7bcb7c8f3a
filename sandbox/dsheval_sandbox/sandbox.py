"""The interface that both back ends share."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator

from dsheval_sandbox.box import Box, Finished, Mount
from dsheval_sandbox.mounts import prepare
from dsheval_sandbox.process import Process, in_thread, uninterrupted, within
from dsheval_sandbox.running import Running
from dsheval_sandbox.stream import Exchange, Handler


class Sandbox(ABC):
    name: str

    @abstractmethod
    def _process(self, mounts: tuple[Mount, ...], box: Box) -> Process: ...

    @contextlib.asynccontextmanager
    async def open(self, box: Box, handler: Handler | None = None) -> AsyncIterator[Running]:
        """Start the box. Leaving the block in any way kills it, and returns once no process can still write."""
        mounts = await uninterrupted(in_thread(prepare, box))
        running = Running(self._process(mounts, box), box, mounts, handler or _refuse)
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
        async with self.open(box, handler) as running:
            running.stdio.close()
            running.control.close()
            timed_out = not await within(seconds, running.stdio.copy_to(stdout.extend), running.wait())
            if timed_out:
                await running.kill()
            code = await running.wait()
        return Finished(code, bytes(stdout), running.stderr(), timed_out, running.overrun)


async def _refuse(exchange: Exchange) -> None:
    exchange.respond(403, {"content-length": "0"})
