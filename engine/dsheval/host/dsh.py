"""A live DSH process in a sandbox, spoken to through the bridge."""

import asyncio
import itertools
import json
import re
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from dsheval.errors import Fault
from dsheval.host.profile import Profile, Runtime, box_for
from dsheval.scratch import scratch_folder
from dsheval.text import one_line
from dsheval_sandbox import Handler, Running, Sandbox, SandboxError

T = TypeVar("T")
BOOT_SECONDS = 120
REPLY_SECONDS = 60
STOP_SECONDS = 30
_KEPT_OUTPUT = 1 << 16


class Inactive(Fault):
    """DSH or one of its plugins did not come up."""


class BootFailed(Inactive):
    def __init__(self, message: str, stderr: str) -> None:
        super().__init__(f"{message}: {cause}" if (cause := cause_in(stderr)) else message)
        self.stderr = stderr


class Died(Exception):
    """DSH crashed, hung or broke a limit of its sandbox."""


class Declined(Exception):
    """DSH answered a request with an error."""


class RowState(BaseModel, frozen=True):
    id: str
    name: str
    disabled: bool
    active: bool
    missing: tuple[str, ...] = ()  # the services that it waits for
    keys: tuple[str, ...] = ()  # of its config


class ToolSchema(BaseModel, frozen=True):
    name: str
    description: str = ""
    parameters: dict[str, Any] = {}


class ToolResult(BaseModel, frozen=True):
    isError: bool = False
    content: list[dict[str, Any]] = []
    value: Any = None


@dataclass(frozen=True)
class Event:
    """Something that happened in DSH. A plugin shares its process, so nothing in it can be relied on."""

    type: str
    session: str = ""
    data: dict[str, Any] = field(default_factory=dict)


_ROWS, _TOOLS = TypeAdapter(tuple[RowState, ...]), TypeAdapter(tuple[ToolSchema, ...])


class Dsh:
    """Every request raises Died if DSH does not answer it, and Declined if DSH answers with an error."""

    def __init__(self, running: Running) -> None:
        self.running = running
        self.listener: Callable[[Event], str | None] = lambda event: None  # may return why a tool must not run
        self.stdout = ""
        self.printed = asyncio.Event()
        self.ended = asyncio.Event()
        self.booted_rows: tuple[RowState, ...] = ()
        self._ids = itertools.count()
        self._replies: dict[int, asyncio.Future[Any]] = {}

    async def rows(self, seconds: float = REPLY_SECONDS) -> tuple[RowState, ...]:
        """Waits until every row has loaded or failed."""
        return await self._typed(_ROWS.validate_python, "rows", seconds)

    async def tools(self, session: str | None = None) -> tuple[ToolSchema, ...]:
        return await self._typed(_TOOLS.validate_python, "tools", session=session)

    async def open(self, session: str, workspace: str, *, resume: bool = False) -> None:
        await self._request("open", session=session, workspace=workspace, resume=resume)

    async def close(self, session: str) -> None:
        await self._request("close", session=session)

    async def prompt(self, session: str, text: str, seconds: float = REPLY_SECONDS) -> None:
        """Waits until the session is idle, and sends the event `prompted` just before the message."""
        await self._request("prompt", seconds, session=session, text=text)

    async def cancel(self, sessions: Iterable[str]) -> None:
        await self._request("cancel", STOP_SECONDS / 6, sessions=list(sessions))

    async def call(self, session: str | None, tool: str, args: object, seconds: float = 30) -> ToolResult:
        """Run a tool through the real registry, with no model."""
        arguments = {"session": session, "tool": tool, "args": args, "seconds": seconds}
        return await self._typed(ToolResult.model_validate, "call", seconds + 5, **arguments)

    async def stop(self, deadline: float = STOP_SECONDS) -> int | None:
        """Let the plugins flush. Returns the exit code, or None if DSH had to be killed."""
        try:
            async with asyncio.timeout(deadline):
                await self._send(op="stop")
                return await self.running.wait()
        except TimeoutError:
            await self.running.kill()
            return None

    async def last_words(self) -> str:
        """Why DSH is no longer answering."""
        try:
            how = f"DSH exited with code {await asyncio.wait_for(self.running.wait(), 2)}"
        except TimeoutError:
            how = "DSH stopped answering"
        if self.running.overrun:
            return f"it overran the sandbox's {self.running.overrun} limit"
        return f"{how}: {cause}" if (cause := cause_in(self.running.stderr())) else how

    async def listen(self) -> None:
        try:
            while line := await self.running.control.readline():
                await self._receive(json.loads(line))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError, SandboxError):
            pass  # The channel is lost or garbled. Whoever waits on it asks for the last words.
        finally:
            self.ended.set()
            for reply in self._replies.values():
                reply.cancel()
            self.listener(Event("end"))

    async def keep_stdout(self) -> None:
        with suppress(SandboxError):
            while chunk := await self.running.stdio.read():
                self.stdout += chunk[: max(0, _KEPT_OUTPUT - len(self.stdout))].decode(errors="replace")
                self.printed.set()

    async def _receive(self, message: dict[str, Any]) -> None:
        if "type" in message:
            event = Event(str(message["type"]), str(message.get("session", "")), dict(message.get("data", {})))
            refusal = self.listener(event)
            if event.type == "tool/permit":
                await self._send(op="permit", ticket=event.data["ticket"], refusal=refusal)
        elif (reply := self._replies.get(message.get("id", -1))) and not reply.done():
            reply.set_result(message)

    async def _typed(self, validate: Callable[[Any], T], op: str, wait: float = REPLY_SECONDS, **args: object) -> T:
        try:
            return validate(await self._request(op, wait, **args))
        except ValidationError:
            raise Declined(f"DSH's answer to `{op}` is malformed") from None

    async def _request(self, op: str, wait: float = REPLY_SECONDS, **arguments: object) -> Any:
        number = next(self._ids)
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    if not self.ended.is_set():
                        await self._send(op=op, id=number, **arguments)
                        await asyncio.wait([reply])
        finally:
            del self._replies[number]
        if reply.cancelled() or not reply.done():
            raise Died(await self.last_words() if self.ended.is_set() else f"DSH gave no answer in {wait:g} s")
        if "error" in reply.result():
            raise Declined(one_line(str(reply.result()["error"]), 500))
        return reply.result().get("value")

    async def _send(self, **message: object) -> None:
        with suppress(ConnectionError):
            await self.running.control.write(json.dumps(message).encode() + b"\n")


@asynccontextmanager
async def boot(
    sandbox: Sandbox, runtime: Runtime, profile: Profile, state: Path, handler: Handler | None = None
) -> AsyncIterator[Dsh]:
    """A cold start on a state made by `make_workspaces`. Leaving the block without `stop` is a crash."""
    with scratch_folder() as scratch:
        async with sandbox.open(box_for(runtime, profile, state, scratch), handler) as running:
            dsh = Dsh(running)
            tasks = [asyncio.create_task(dsh.listen()), asyncio.create_task(dsh.keep_stdout())]
            try:
                try:
                    dsh.booted_rows = await dsh.rows(BOOT_SECONDS)
                except (Died, Declined) as failure:
                    reason = "" if cause_in(running.stderr()) else f" ({failure})"
                    raise BootFailed(f"DSH did not boot{reason}", running.stderr()) from None
                yield dsh
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)


def cause_in(stderr: str) -> str:
    """DSH's own account of a failure, less stack traces and repeated causes."""
    told = re.search(r"^(?:\w*Error\b|dsh: ).*(?:\n(?!\s).*){0,3}", stderr, re.MULTILINE)
    return one_line(told[0] if told else stderr[-400:], 600)
