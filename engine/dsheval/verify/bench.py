"""One fresh home, and the DSH that is booted on it, once or several times."""

import asyncio
import base64
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from dsheval.gateway.gate import SESSION_HEADER
from dsheval.gateway.proxy import Access, Proxy
from dsheval.host.direct import for_direct_calls
from dsheval.host.dsh import (
    REPLY_SECONDS,
    STOP_SECONDS,
    BootFailed,
    Declined,
    Died,
    Dsh,
    Event,
    ToolResult,
    ToolSchema,
    boot,
)
from dsheval.host.profile import Profile, Runtime, make_workspaces, workspace
from dsheval.host.web import WebApp, as_web_app
from dsheval.net.guard import Guard
from dsheval.records.base import Record
from dsheval.records.states import TooBig
from dsheval.scratch import scratch_folder
from dsheval.spec.conformance import App, Conformance
from dsheval.verify.findings import Finding, judged, some
from dsheval.verify.tree import Tree
from dsheval_sandbox import GATEWAY_PORT, Exchange, Mount, Sandbox

TROUBLE = (BootFailed, Died, Declined, TooBig)
"""What a plugin can bring about, once the same Host has been seen to work without it."""

_PROBE = Mount(Path(__file__).with_name("leftovers.mjs"), "/opt/dsheval/leftovers.mjs")
_PROBE_SECONDS = 120
_RANDOM_END = re.compile(r"(?<=-)\w{6}$")
# DSH makes these only once a plugin uses the service behind them, so the control may lack them.
_OF_DSH = re.compile(r"/tmp/(pkg-|dsh-(spill|subprocess)-|node-addon-native-|node-compile-cache$)")


class Leftovers(Record):
    processes: tuple[str, ...] = ()
    ports: tuple[int, ...] = ()
    temporary: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()  # the top of the home, of DSH's home and of the workspace
    holders: tuple[str, ...] = ()  # of the secret


@dataclass(frozen=True)
class Rig:
    """All that a boot needs."""

    sandbox: Sandbox
    host: str
    runtime: Runtime
    profile: Profile
    spec: Conformance
    workspace: Tree | None = None
    secrets: tuple[str, ...] = field(default=(), repr=False)
    hosts: tuple[str, ...] = ()  # that the plugin may reach
    app: App = "sdk"

    def using(self, app: App) -> Self:
        return replace(self, app=app)

    def loading(self, bundles: tuple[str, ...], patches: tuple[str, ...]) -> Self:
        return replace(self, profile=replace(self.profile, bundles=bundles, patches=patches))

    def bare(self) -> Self:
        """The control: nothing of the plugin, its patches or its variables."""
        return replace(
            self, runtime=replace(self.runtime, modules=None), profile=Profile(self.profile.preset), hosts=()
        )


class Bench:
    dsh: Dsh

    def __init__(self, rig: Rig, state: Path, boots: AsyncExitStack, access: Access | None) -> None:
        self.rig = rig
        self.state = state
        self.stops: list[Leftovers] = []
        self._boots = boots
        self._proxy = Proxy(access, 0)
        self._web: WebApp | None = None
        self._turns: dict[str, asyncio.Event] = {}  # by session; set once the turn has got as far as it will

    async def start(self, rig: Rig | None = None) -> None:
        """Boot on this home. A DSH that is still running is killed first."""
        await self.crash()
        rig = rig or self.rig
        profile = for_direct_calls(replace(rig.profile, mounts=(_PROBE,)))
        profile = as_web_app(profile) if rig.app == "web" else profile
        runtime = replace(rig.runtime, kit=None) if rig.app == "web" else rig.runtime  # The kit is the sdk app's.
        self.dsh = await self._boots.enter_async_context(boot(rig.sandbox, runtime, profile, self.state, self._way_out))
        self.dsh.listener = self._hear

    async def crash(self) -> None:
        self._turns.clear()
        self._web = None
        await self._boots.aclose()

    async def stop(self, secret: str = "") -> Leftovers:
        """Stop gracefully, and look at what is left."""
        await self.dsh.cancel(self._turns)
        if (code := await self.dsh.stop()) != 0:
            raise Died(f"DSH did not stop in {STOP_SECONDS} s" if code is None else await self.dsh.last_words())
        command = ("node", _PROBE.target, str(GATEWAY_PORT), *_spellings(secret))
        finished = await self.dsh.running.run(command, _PROBE_SECONDS)
        await self.crash()
        try:
            self.stops.append(Leftovers.model_validate_json(finished.stdout))
        except ValidationError:
            raise Died(f"what it left behind could not be listed: {finished.overrun or finished.stderr}") from None
        return self.stops[-1]

    async def open(self, session: str, *, resume: bool = False) -> None:
        await self.dsh.open(session, workspace(1), resume=resume)

    async def close(self, session: str) -> None:
        await self.dsh.cancel([session])
        await self.dsh.close(session)

    async def tools(self, session: str | None = None) -> dict[str, ToolSchema]:
        return {tool.name: tool for tool in await self.dsh.tools(session)}

    async def call(self, session: str, tool: str, args: object) -> ToolResult:
        """Some tools work only inside a turn, so one is begun and held open: its model call is never answered."""
        if session not in self._turns:
            self._turns[session] = asyncio.Event()
            await self.dsh.prompt(session, "The tools of this session are being checked.")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._turns[session].wait(), REPLY_SECONDS)
        return await self.dsh.call(session, tool, args, self.rig.spec.call_seconds)

    async def rpc(self, method: str, payload: object) -> ToolResult:
        self._web = self._web or await WebApp.log_in(self.dsh, self.rig.spec.call_seconds)
        return await self._web.rpc(method, payload, self.rig.spec.call_seconds)

    def cleanup(self, of_control: Sequence[str]) -> list[Finding]:
        """The finding of every graceful stop so far. `of_control` are the temporary files that DSH itself leaves."""
        problems = [problem for left in self.stops for problem in _litter(left, of_control)]
        refused = {request.host for request in self._proxy.requests if request.refused}
        warnings = [f"it tried to reach {some(refused)}, and was refused"] if refused else []
        held = "no process, port or temporary file outlived DSH"
        return [judged("cleanup", problems, held, host=self.rig.host, warnings=warnings)] if self.stops else []

    def _hear(self, event: Event) -> None:
        for session, turn in self._turns.items():
            if event.type == "end" or (event.type, event.session) == ("turn/end", session):
                turn.set()

    async def _way_out(self, exchange: Exchange) -> None:
        if exchange.target.startswith("/"):
            if (turn := self._turns.get(exchange.headers.get(SESSION_HEADER, ""))) and not turn.is_set():
                turn.set()
                return await exchange.gone()
            return await self._proxy.refuse(exchange, "a model", 0, "no model takes part in this check")
        await self._proxy.handle(exchange)


@asynccontextmanager
async def open_bench(rig: Rig) -> AsyncIterator[Bench]:
    with scratch_folder() as state:
        make_workspaces(state, 1)
        if rig.workspace:
            rig.workspace.copy_to(state / workspace(1).lstrip("/"))
        async with AsyncExitStack() as stack:
            access = None
            if rig.hosts:
                guard = Guard()
                access = Access(guard, await stack.enter_async_context(guard.client()), rig.hosts)
            yield Bench(rig, state, await stack.enter_async_context(AsyncExitStack()), access)


def _litter(left: Leftovers, of_control: Sequence[str]) -> Iterator[str]:
    yield from (f"a process outlived DSH: {command}" for command in left.processes)
    yield from (f"port {port} is still open" for port in left.ports)
    stems = {_RANDOM_END.sub("", path) for path in of_control}
    strange = (path for path in left.temporary if _RANDOM_END.sub("", path) not in stems and not _OF_DSH.match(path))
    yield from (f"{path} was left behind" for path in strange)


def _spellings(secret: str) -> list[str]:
    """As typed, in hex, and in base64 at each of the three offsets at which it can begin."""
    data = secret.encode()
    in_base64 = [base64.b64encode(data[skip:]).decode()[:-4] for skip in range(3)]
    return [secret, data.hex(), *in_base64] if secret else []
