"""One sandbox from its start to its end, whichever back end isolates it."""

import asyncio
import contextlib
import itertools
import json
import logging
import signal
import time
from collections.abc import Coroutine
from typing import Any

from dsheval_sandbox.box import GATEWAY_PORT, Box, Mount, SandboxError
from dsheval_sandbox.process import Excerpt, Process, in_thread, uninterrupted
from dsheval_sandbox.rootfs import ENVIRONMENT
from dsheval_sandbox.stream import Exchange, Handler, Stream
from dsheval_sandbox.trees import disk_use, reclaim

KILLED = 128 + signal.SIGKILL
_START_SECONDS = 60
_STDERR_SECONDS = 2
_WATCH_SECONDS = 0.5
_PIPES = ("/orders", "/stdio", "/stderr", "/control")

_log = logging.getLogger(__name__)


class Running:
    """A started sandbox. `overrun` is "output", "disk", "memory", or "channel" if the relay was tampered with.

    A limit can be found broken as late as the sandbox's end, so read `overrun` last.
    """

    stdio: Stream
    control: Stream

    def __init__(self, process: Process, box: Box, mounts: tuple[Mount, ...], handler: Handler) -> None:
        self.overrun: str | None = None
        self._process = process
        self._box = box
        self._handler = handler
        self._writable = [mount.source for mount in mounts if mount.writable]
        self._stderr = Excerpt()
        self._stderr_ended = asyncio.Event()
        self._exited = asyncio.Event()
        self._code: int | None = None
        self._failure: SandboxError | None = None
        self._expected: dict[str, asyncio.Future[Stream | None]] = {}
        self._dials = itertools.count()
        self._slots = asyncio.Semaphore(box.limits.exchanges)
        self._handlers: set[asyncio.Task[None]] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._ending: asyncio.Task[None] | None = None

    def stderr(self) -> str:
        return str(self._stderr)

    async def wait(self) -> int:
        """The command's exit code, 128 + N for signal N. What it left running is killed; its output stays readable."""
        await self._exited.wait()
        if self._code in (None, KILLED):
            await self.kill()
            return KILLED
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._stderr_ended.wait(), _STDERR_SECONDS)
        assert self._code is not None
        return self._code

    async def kill(self) -> None:
        """SIGKILL everything, and return once nothing can write any more."""
        await asyncio.shield(self._end())
        if self._failure:
            raise self._failure

    async def signal(self, name: str) -> None:
        """Send the command a signal such as "SIGTERM", unless it has ended."""
        await self._order(signal=signal.Signals["SIG" + name.removeprefix("SIG")].name)

    async def dial(self, port: int) -> Stream:
        """Connect to a loopback port inside. Raises ConnectionRefusedError if nothing listens there."""
        if not 0 < port < 1 << 16:
            raise ValueError(f"{port} is not a port.")
        number = next(self._dials)
        answer = self._expect(f"/dial/{number}")
        await self._order(dial=number, port=port)
        if stream := await answer:
            return stream
        raise self._failure or ConnectionRefusedError(f"Nothing listens on port {port} in the sandbox.")

    async def start(self) -> None:
        pipes = [self._expect(path) for path in _PIPES]
        writer = await uninterrupted(self._process.start())
        self._spawn(self._pump(writer), self._tasks)
        await asyncio.wait(pipes, timeout=_START_SECONDS)
        streams = [stream for pipe in pipes if pipe.done() and (stream := pipe.result())]
        if len(streams) < len(pipes):
            await self.kill()
            reason = str(self._process.complaints).strip()[-2000:] or "it gave no answer"
            raise SandboxError(f"The sandbox did not start: {reason}")
        self._orders, self.stdio, stderr, self.control = streams
        self._spawn(self._listen(), self._tasks)
        self._spawn(self._keep_stderr(stderr), self._tasks)
        self._spawn(self._watch(), self._tasks)

    async def finish(self) -> SandboxError | None:
        """End the sandbox and all its tasks, hand its files back, and return what went wrong with the back end."""
        await self._end()
        tasks = self._tasks | self._handlers
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        try:
            if await in_thread(reclaim, self._writable) > self._box.limits.disk:
                self.overrun = self.overrun or "disk"
        except OSError as error:
            return self._failure or SandboxError(f"Cannot read what the sandbox wrote: {error}")
        return self._failure

    def _end(self) -> asyncio.Task[None]:
        self._ending = self._ending or asyncio.create_task(self._stop())
        return self._ending

    async def _stop(self) -> None:
        try:
            await self._process.stop()
        except SandboxError as error:
            self._failure = error
        finally:
            if self._process.out_of_memory and self._code in (None, KILLED):
                self.overrun = self.overrun or "memory"
            if hasattr(self, "_channel"):
                self._channel.shut(self._failure)
            for path in list(self._expected):
                self._settle(path, None)
            self._exited.set()
            # One turn of the loop lets a handler that waits in `gone` see it before it is cancelled.
            await asyncio.sleep(0)
            for task in self._handlers:
                task.cancel()

    def _overran(self, limit: str) -> None:
        self.overrun = self.overrun or limit
        self._end()

    async def _pump(self, writer: asyncio.StreamWriter) -> None:
        from h2.exceptions import H2Error

        from dsheval_sandbox.channel import WINDOW, Channel

        writer.write(_job(self._box, WINDOW))
        self._channel = Channel(writer, self._box.limits, self._accept, self._overran)
        try:
            while data := await self._process.receive():
                if not self._ending:
                    self._channel.receive(data)
                    await asyncio.sleep(0)
        except H2Error:
            self._overran("channel")
        finally:
            self._end()

    def _accept(self, path: str, stream: Stream) -> bool:
        if not isinstance(stream, Exchange):
            return self._settle(path, stream)
        if len(self._handlers) >= 2 * self._box.limits.exchanges:
            return False
        self._spawn(self._serve(stream), self._handlers)
        return True

    async def _serve(self, exchange: Exchange) -> None:
        try:
            async with self._slots:
                await exchange.serve(self._handler)
        except (ConnectionError, SandboxError):
            pass
        except Exception:
            _log.exception("The handler of a request from the sandbox failed.")

    async def _listen(self) -> None:
        try:
            while line := await self._orders.readline():
                match json.loads(line):
                    case {"exit": int(code)} if 0 <= code < 256 and self._code is None:
                        self._code = code
                        self._exited.set()
                        self.stdio.close()
                        self.control.close()
                    case {"refused": int(number)}:
                        self._settle(f"/dial/{number}", None)
                    case _:
                        raise ValueError(line)
        except (ValueError, RecursionError):
            self._overran("channel")
        except SandboxError:
            pass
        self._end()

    async def _keep_stderr(self, stream: Stream) -> None:
        try:
            with contextlib.suppress(SandboxError):
                while data := await stream.read():
                    self._stderr.add(data)
        finally:
            self._stderr_ended.set()

    async def _watch(self) -> None:
        """Check memory often, and disk as often as a twentieth of one core allows."""
        limits, next_count = self._box.limits, 0.0
        while not self._ending:
            if self._process.memory_use() > limits.memory:
                self._overran("memory")
            await asyncio.sleep(_WATCH_SECONDS)
            if self._writable and not self._ending and (began := time.monotonic()) >= next_count:
                if await uninterrupted(in_thread(disk_use, self._writable)) > limits.disk:
                    self._overran("disk")
                next_count = began + min(20 * (time.monotonic() - began), 10)

    async def _order(self, **order: object) -> None:
        with contextlib.suppress(ConnectionError):
            await self._orders.write(json.dumps(order).encode() + b"\n")

    def _expect(self, path: str) -> asyncio.Future[Stream | None]:
        future = self._expected[path] = asyncio.get_running_loop().create_future()
        if self._ending:
            self._settle(path, None)
        return future

    def _settle(self, path: str, stream: Stream | None) -> bool:
        future = self._expected.pop(path, None)
        if future is None or future.done():
            return False
        future.set_result(stream)
        return True

    def _spawn(self, work: Coroutine[Any, Any, None], group: set[asyncio.Task[None]]) -> None:
        task = asyncio.create_task(work)
        group.add(task)
        task.add_done_callback(group.discard)


def _job(box: Box, window: int) -> bytes:
    """The command and its environment go over the channel, so they show in no command line or container record."""
    env = {**ENVIRONMENT, **box.env}
    for name, folders in ENVIRONMENT.items():
        if folders not in env[name].split(":"):
            env[name] = f"{env[name]}:{folders}".lstrip(":")
    job = json.dumps({"command": box.command, "env": env, "cwd": box.cwd, "port": GATEWAY_PORT, "window": window})
    return len(job).to_bytes(4) + job.encode()
