"""Getting a condition on its feet: verified trees, a cold boot, and proof that its plugin is active."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from dsheval.errors import Fault
from dsheval.gateway.gate import Gate
from dsheval.host.dsh import Declined, Died, Dsh, Inactive, boot
from dsheval.host.kit import Stock, kit_for
from dsheval.host.patches import layering
from dsheval.host.preset import Preset
from dsheval.host.profile import Profile, Runtime, make_workspaces
from dsheval.host.proof import lost_defaults, prove
from dsheval.host.rows import OWN_TOOLS
from dsheval.plan.inputs import needs_of
from dsheval.plan.work import Admit
from dsheval.records.transcript import Admission
from dsheval.run.job import Job, cores, in_background, variable
from dsheval.scratch import scratch_folder
from dsheval.sources.cache import Cache
from dsheval.sources.wants import Want, plugin_of, root_of
from dsheval.spec.setup import Condition
from dsheval.text import one_line
from dsheval_sandbox import Sandbox

T = TypeVar("T")


@dataclass(frozen=True)
class Live:
    dsh: Dsh
    rows: tuple[str, ...]  # the plugin's
    stock: Stock
    seconds: float

    async def plugin_tools(self, session: str) -> tuple[str, ...]:
        if not self.rows:
            return ()
        names = {one_line(tool.name) for tool in (*await self.dsh.tools(), *await self.dsh.tools(session))}
        return tuple(sorted(names - self.stock.tools - OWN_TOOLS))


class Staging:
    def __init__(self, job: Job, sandbox: Sandbox, cache: Cache, environment: Mapping[str, str]) -> None:
        self._job, self._sandbox, self._cache, self._environment = job, sandbox, cache, environment
        self._boots = asyncio.Semaphore(cores())
        self._shared: dict[Hashable, asyncio.Future[Any]] = {}
        self._layerings = {condition.name: layering(condition.patches) for condition in job.setup.conditions}

    async def aclose(self) -> None:
        for future in self._shared.values():
            future.cancel()
        await asyncio.gather(*self._shared.values(), return_exceptions=True)

    async def tree(self, want: Want) -> Path:
        entry = self._job.pins.entries[want]
        return await self._once(want, lambda: in_background(lambda: self._cache.get(want, entry, self._sandbox)))

    def secrets(self, condition: Condition) -> dict[str, str]:
        names = condition.plugin.required_env if condition.plugin else ()
        return {name: variable(name, f"the plugin {condition.name}", self._environment) for name in names}

    async def admit(self, work: Admit, gate: Gate) -> Admission:
        _, stock = await self._runtime(work)
        if not (work.condition.plugin or work.condition.patches):
            return Admission()
        with scratch_folder() as state:
            make_workspaces(state, 1)
            async with self.boot(work, state, gate) as live:
                try:
                    await live.dsh.open("admission", "/ws/1")
                    tools = await live.plugin_tools("admission")
                except (Died, Declined) as failure:
                    raise Fault(f"no session can be opened with {work.condition.name}: {failure}") from None
                warnings = lost_defaults(live.dsh.booted_rows, stock, self._layerings[work.condition.name])
        return Admission(tools=tools, rows=live.rows, warnings=warnings, requests=tuple(gate.proxy.requests))

    @asynccontextmanager
    async def boot(
        self, work: Admit, state: Path, gate: Gate, workspace: int = 1, env: Mapping[str, str] | None = None
    ) -> AsyncIterator[Live]:
        condition, clock = work.condition, asyncio.get_running_loop().time
        runtime, stock = await self._runtime(work)
        profile = self._profile(condition, work.preset)
        profile = replace(profile, hidden=stock.tools, workspace=workspace, env={**profile.env, **(env or {})})
        async with AsyncExitStack() as stack:
            async with self._boots:
                began = clock()
                dsh = await stack.enter_async_context(boot(self._sandbox, runtime, profile, state, gate))
            plugin = condition.name if condition.plugin else None
            proof = partial(prove, dsh, stock, self._layerings[condition.name], plugin)
            try:
                rows = proof()
            except Inactive:
                await dsh.stop(5)  # The cause may not have reached standard error yet.
                rows = proof()
            yield Live(dsh, rows, stock, clock() - began)

    async def _runtime(self, work: Admit) -> tuple[Runtime, Stock]:
        setup = self._job.setup
        root, dsh, *modules = [await self.tree(want) for want in needs_of(setup, work.condition)]
        plain = Runtime(await self.tree(root_of(None)), dsh, setup.host.version)
        make = partial(kit_for, self._cache, self._sandbox, plain, self._bare(work.preset))
        kit, stock = await self._once(replace(work.preset, plugin_tools=None), lambda: in_background(make))
        return Runtime(root, dsh, setup.host.version, modules[0] if modules else None, kit), stock

    def _bare(self, preset: Preset) -> Profile:
        model = self._job.setup.model
        return Profile(preset, api=None if model.is_reference else model.api, model=model.model)

    def _profile(self, condition: Condition, preset: Preset) -> Profile:
        profile = replace(self._bare(preset), patches=tuple(rows.patch.rows for rows in condition.patches))
        if (plugin := condition.plugin) is None:
            return profile
        entry = self._job.pins.entries[plugin_of(plugin)]
        exempt = tuple(p.id for p in entry.packages if p.name in entry.bundles) if plugin.allow_host_version else ()
        return replace(profile, bundles=entry.bundles, exempt=exempt, env=plugin.env | self.secrets(condition))

    async def _once(self, key: Hashable, start: Callable[[], Awaitable[T]]) -> T:
        if key not in self._shared:
            self._shared[key] = asyncio.ensure_future(start())
        result: T = await asyncio.shield(self._shared[key])
        return result
