"""One sandbox from its start to its end, whichever back end isolates it."""

import asyncio
import contextlib
import itertools
import json
import logging
import re
import signal
import time
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from dsheval_sandbox.box import GATEWAY_PORT, Box, Finished, Mount, SandboxError
from dsheval_sandbox.process import RELAY_ENDED, Excerpt, Process, in_thread, snapshot_command, uninterrupted, within
from dsheval_sandbox.rootfs import ENVIRONMENT
from dsheval_sandbox.stream import Exchange, Handler, Stream
from dsheval_sandbox.trees import exceeds, reclaim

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
        self._launch = _launch(box.command, box.env, box.cwd)
        self._handler = handler
        self._writable = [mount.source for mount in mounts if mount.writable]
        self._stderr = Excerpt()
        self._stderr_ended = asyncio.Event()
        self._exited = asyncio.Event()
        self._code: int | None = None
        self._started = False
        self._hung_up = False
        self._failure: SandboxError | None = None
        self._expected: dict[str, asyncio.Future[Stream | None]] = {}
        self._numbers = itertools.count()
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
        if not self._box.keep_orphans:
            await within(_STDERR_SECONDS, self._stderr_ended.wait())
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
        number = next(self._numbers)
        answer = self._expect(f"/dial/{number}")
        await self._order(dial=number, port=port)
        if stream := await answer:
            return stream
        raise self._failure or ConnectionRefusedError(f"Nothing listens on port {port} in the sandbox.")

    async def run(self, command: tuple[str, ...], seconds: float, env: Mapping[str, str] | None = None) -> Finished:
        """Run a second command in this sandbox, beside the first or after it, by default with its environment."""
        launch = _launch(command, self._box.env if env is None else env, self._box.cwd)
        number = next(self._numbers)
        pipes = [self._expect(f"/run/{number}/{name}") for name in ("stdout", "stderr", "code")]
        await self._order(run=number, **launch)
        stdout, stderr, code = bytearray(), Excerpt(), Excerpt()

        async def collect(pipe: asyncio.Future[Stream | None], sink: Callable[[bytes], object]) -> None:
            if stream := await pipe:
                await stream.copy_to(sink)
            elif self._failure:
                raise self._failure

        try:
            timed_out = not await within(seconds, *map(collect, pipes, (stdout.extend, stderr.add, code.add)))
        finally:
            for pipe in pipes:
                pipe.cancel()  # A stream that opens later is then reset, which also ends the command.
                if not pipe.cancelled() and (stream := pipe.result()):
                    stream.close()
        reported = re.fullmatch(r"\d{1,3}\n", str(code))
        return Finished(int(reported[0]) if reported else KILLED, bytes(stdout), str(stderr), timed_out, self.overrun)

    async def save_snapshot(self, folder: str) -> None:
        """Write what `Box.snapshots` takes. Call it only in a box that runs nobody else's code."""
        done = await self.run(snapshot_command(folder, self._box.root), _START_SECONDS, {})
        if done.code:
            raise SandboxError(f"Node could not save a start-up snapshot: {done.stderr.strip()[-500:]}")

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
        self._started = True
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
            self._explain_end()
        except SandboxError as error:
            self._failure = error
        finally:
            if hasattr(self, "_channel"):
                self._channel.shut(self._failure)
            for path in list(self._expected):
                self._settle(path, None)
            self._exited.set()
            # One turn of the loop lets a handler that waits in `gone` see it before it is cancelled.
            await asyncio.sleep(0)
            for task in self._handlers:
                task.cancel()

    def _explain_end(self) -> None:
        """A command can kill the relay, but not process 1, which then says so. Silence means an outside cause."""
        if self._process.out_of_memory and self._code in (None, KILLED):
            self.overrun = self.overrun or "memory"
        elif self._started and self._hung_up and RELAY_ENDED not in str(self._process.complaints):
            raise SandboxError("The sandbox was ended from outside, as by a restart of Docker. Run it again.")

    def _overran(self, limit: str) -> None:
        self.overrun = self.overrun or limit
        self._end()

    async def _pump(self, writer: asyncio.StreamWriter) -> None:
        from h2.exceptions import H2Error

        from dsheval_sandbox.channel import WINDOW, Channel

        job = json.dumps(
            {**self._launch, "keepOrphans": self._box.keep_orphans, "port": GATEWAY_PORT, "window": WINDOW}
        )
        writer.write(len(job).to_bytes(4) + job.encode())
        self._channel = Channel(writer, self._box.limits, self._accept, self._overran)
        try:
            while data := await self._process.receive():
                if not self._ending:
                    self._channel.receive(data)
                    await asyncio.sleep(0)
            self._hung_up = not self._ending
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
                await stream.copy_to(self._stderr.add)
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
                if await uninterrupted(in_thread(exceeds, self._writable, limits.disk)):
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


def _launch(command: tuple[str, ...], env: Mapping[str, str], cwd: str) -> dict[str, object]:
    """This goes over the channel, so that it shows in no command line or container record."""
    # Node would refuse these too, but would quote the value, which may be a secret.
    if not command or not command[0] or "\0" in "".join((*command, cwd)):
        raise SandboxError("A sandbox needs a command, with no NUL character in it.")
    for name, value in env.items():
        if not name or "=" in name or "\0" in name + value:
            raise SandboxError(f"The variable {name!r} cannot be set: remove any NUL, and any '=' in its name.")
    full = {**ENVIRONMENT, **env}
    for name, folder in ENVIRONMENT.items():
        if folder not in full[name].split(":"):
            full[name] = f"{full[name]}:{folder}".lstrip(":")
    return {"command": command, "env": full, "cwd": cwd}
