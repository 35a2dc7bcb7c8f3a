"""The runtime layer on one Host: which steps it takes, and what they found."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from dsheval.errors import Fault
from dsheval.host.kit import kit_for
from dsheval.host.preset import Preset
from dsheval.host.profile import Profile, Runtime
from dsheval.host.web import has_web_app
from dsheval.sources.failures import Uninstallable
from dsheval.sources.wants import host_of, root_of
from dsheval.spec.conformance import App
from dsheval.spec.plugin import Host, Plugin
from dsheval.verify import behaviour
from dsheval.verify.bench import Bench, Rig, open_bench
from dsheval.verify.browser import NoBrowser, find_chromium
from dsheval.verify.client import check_client
from dsheval.verify.coexistence import check_coexistence
from dsheval.verify.findings import RUNTIME, Finding, Findings, finding, judged, needless, some
from dsheval.verify.peers import Declaration
from dsheval.verify.release import Obtained, installed, recorded
from dsheval.verify.subject import Subject
from dsheval.verify.survey import Baseline, Survey, control, observe, outcome, survey
from dsheval.verify.verdict import HostResult
from dsheval.verify.workshop import Workshop

UNLOADED = "it does not load"
_SURVEYED = ("lifecycle", "tools", "cleanup")
_ON_A_BENCH: dict[str, Callable[[Bench, Survey], Awaitable[Finding]]] = {
    "persistence": behaviour.check_persistence,
    "calls": behaviour.check_calls,
    "arguments": behaviour.check_arguments,
    "isolation": behaviour.check_isolation,
    "bounds": behaviour.check_bounds,
}
_ALL_OF_DSH = Preset(tools=None)


class HostRun:
    """`plan` adds the steps. Once the workshop has run them, `findings` and `result` read them."""

    def __init__(
        self,
        subject: Subject,
        obtained: Obtained,
        workshop: Workshop,
        host: Host,
        declaration: Declaration,
    ) -> None:
        self.subject, self.obtained, self.workshop, self.host = subject, obtained, workshop, host
        self.declaration = declaration
        self.checked = declaration.loadable or declaration.declared or subject.plugin.allow_host_version
        self._spec = subject.spec
        self._app: App = self._spec.app or ("web" if any(step.rpc for step in self._spec.steps()) else "sdk")
        self._control = self._survey = ""
        self._keys: dict[str, str] = {}
        self._skipped: list[Finding] = []

    async def plan(self, *, nowhere_else: bool) -> None:
        """If no Host is declared, what happens with DSH's opt-in is seen too."""
        if not self.checked:
            self._skip_all(f"DSH {self.declaration.version} is outside its declared range")
        if self._app == "web" and not has_web_app(self.host.version):
            return self._skip_all("it needs the web app, which this Host cannot run")
        workshop, name, plugin = self.workshop, self.host.name, self.obtained.plugin
        ground = (await workshop.pin(root_of(plugin)), await workshop.pin(host_of(self.host)), self._app)
        self._control = await workshop.add(f"control on {name}", ground, self._boot_control)
        remove = self.checked and workshop.options.chose("lifecycle")
        stated = self._spec.stated().items()
        inputs = (
            await self._inputs(plugin),
            {k: v for k, v in stated if k in ("app", "tools", "activate", "callSeconds")},
        )
        work = partial(self._boot_plugin, remove, nowhere_else)
        self._survey = await workshop.add(f"lifecycle on {name}", (inputs, remove, nowhere_else), work, self._control)
        for check in ("client", "coexistence", *_ON_A_BENCH) if self.checked else ():
            if skipped := self._obstacle(check):
                self._skipped.append(skipped)
            elif workshop.options.chose(check):
                self._keys[check] = await workshop.add(
                    f"{check} on {name}", await self._own_inputs(check), partial(self._check, check), self._survey
                )

    def findings(self) -> list[Finding]:
        found, name = list(self._skipped), self.host.name
        if not self._control:
            return found
        try:
            node = self.workshop.result(self._control, Baseline).node
            found.append(
                judged("control", [], f"DSH {self.declaration.version} works alone, on Node {node}", host=name)
            )
        except Fault as fault:
            found.append(finding("control", "INFRA_ERROR", str(fault), host=name, required=self.checked))
        if self.checked:
            found += recorded(self.workshop, self._survey, _SURVEYED, name)
        return found + [
            each for check, key in self._keys.items() for each in recorded(self.workshop, key, [check], name)
        ]

    def result(self) -> HostResult:
        declaration = self.declaration
        host = HostResult(
            name=self.host.name, version=declaration.version, declared=declaration.declared, ranges=declaration.admits
        )
        if not self._survey:
            return host
        try:
            seen = self.workshop.result(self._survey, Survey)
        except Fault as fault:
            return host.model_copy(update={"observed": (f"It could not be loaded: {fault}",)})
        how = "with allowHostVersion" if self.subject.plugin.allow_host_version else "as it is"
        observed = seen.observed or (() if declaration.declared else (f"Loaded {how} and checked: {outcome(seen)}",))
        update = {"app": seen.baseline.app, "node": seen.baseline.node, "tools": seen.tools, "observed": observed}
        return host.model_copy(update=update)

    def _skip_all(self, why: str) -> None:
        required = self.checked and self.host.name in self._spec.hosts
        self._skipped += [finding(check, "NOT_RUN", why, host=self.host.name, required=required) for check in RUNTIME]

    def _obstacle(self, check: str) -> Finding | None:
        name, modern = self.host.name, has_web_app(self.host.version)
        if check == "client":
            if self.obtained.candidate.field("dsh", "client") is None:
                return needless(check, "it has no client UI")
            try:
                if not modern:
                    raise NoBrowser("this Host cannot run the web app")
                find_chromium()
            except NoBrowser as why:
                return finding(check, "NOT_RUN", str(why), host=name, required=modern)
        elif check != "arguments" and not getattr(self._spec, check):
            return needless(check, "no spec gives steps for this")
        return None

    async def _inputs(self, plugin: Plugin) -> object:
        settings = (plugin.env, plugin.required_env, plugin.network, plugin.allow_host_version)
        files = self.obtained.workspace and self.obtained.workspace.digest
        return await self.workshop.pin(installed(plugin)), settings, self.subject.own.patches, files

    async def _own_inputs(self, check: str) -> object:
        if check == "client":
            return find_chromium().stamp
        steps, rival = self._spec.stated().get(check), self.subject.rival
        if check == "coexistence" and rival:
            return steps, await self._inputs(self._with_rival()), rival.patches
        return steps

    def _with_rival(self) -> Plugin:
        """One package set, whose bundles are the rival's and then the plugin's."""
        assert self.subject.rival
        plugin, rival = self.obtained.plugin, self.subject.rival.plugin
        joined = {
            key: getattr(rival, key) + getattr(plugin, key) for key in ("required_env", "network", "allow_scripts")
        }
        companions = (*rival.companions, rival.source, *plugin.companions)
        exempt = plugin.allow_host_version or rival.allow_host_version
        return plugin.model_copy(
            update={**joined, "companions": companions, "env": rival.env | plugin.env, "allow_host_version": exempt}
        )

    async def _bare_rig(self) -> Rig:
        workshop = self.workshop
        root, dsh = await workshop.tree(root_of(self.obtained.plugin)), await workshop.tree(host_of(self.host))
        sandbox, runtime, profile = (
            await workshop.sandbox(),
            Runtime(root, dsh, self.host.version),
            Profile(_ALL_OF_DSH),
        )
        kit, _ = await workshop.once(runtime, lambda: kit_for(workshop.cache, sandbox, runtime, profile))
        return Rig(
            sandbox,
            self.host.name,
            replace(runtime, kit=kit),
            profile,
            self._spec,
            self.obtained.workspace,
            app=self._app,
        )

    async def _rig(self, plugin: Plugin, *, exempt: bool = False) -> Rig:
        rig, want = await self._bare_rig(), installed(plugin)
        entry, modules = await self.workshop.entry(want), await self.workshop.tree(want)
        secrets = {name: self.workshop.secrets[name] for name in plugin.required_env}
        ids = tuple(package.id for package in entry.packages if package.name in entry.bundles)
        exempted = ids if exempt or plugin.allow_host_version else ()
        profile = Profile(_ALL_OF_DSH, entry.bundles, self.subject.own.patches, {**plugin.env, **secrets}, exempted)
        return replace(
            rig,
            runtime=replace(rig.runtime, modules=modules),
            profile=profile,
            hosts=plugin.network,
            secrets=tuple(secrets.values()),
        )

    async def _boot_control(self) -> Baseline:
        return await control(await self._bare_rig())

    async def _boot_plugin(self, remove: bool, nowhere_else: bool) -> Survey:
        baseline, plugin, name = self.workshop.result(self._control, Baseline), self.obtained.plugin, self.host.name
        try:
            rig = await self._rig(plugin)
        except Uninstallable as error:
            why = f"it cannot be installed: {error}"
            found = Survey(baseline=baseline, refusal=(why,), findings=(judged("lifecycle", [why], "", host=name),))
            if not self.checked:
                return found.model_copy(update={"observed": (f"Not loaded, as {why}",)})
        else:
            if not self.checked:
                return await observe(rig, baseline, await self._rig(plugin, exempt=True) if nowhere_else else None)
            found = await survey(rig, baseline, remove=remove)
        unloaded = [self._unloaded(check, found) for check in _SURVEYED] if found.refusal else []
        kept = () if self._lacks_web(found) else found.findings
        return found.model_copy(update={"findings": (*kept, *unloaded)})

    def _lacks_web(self, found: Survey) -> bool:
        return bool(found.needs_web) and not self._spec.app and not has_web_app(self.host.version)

    def _unloaded(self, check: str, found: Survey) -> Finding:
        if self._lacks_web(found):
            why = f"it waits for the web app's {some(found.needs_web)}, which this Host cannot run"
            return finding(check, "NOT_RUN", why, host=self.host.name, required=self.host.name in self._spec.hosts)
        return finding(check, "NOT_RUN", UNLOADED, host=self.host.name)

    async def _check(self, check: str) -> Findings:
        found = self.workshop.result(self._survey, Survey)
        if found.refusal:
            return Findings(findings=(self._unloaded(check, found),))
        rig = (await self._rig(self.obtained.plugin)).using(found.baseline.app)
        if check == "client":
            return Findings(findings=(await check_client(rig, self.obtained.candidate.name, find_chromium()),))
        if check == "coexistence":
            assert self.subject.rival
            both = (await self._rig(self._with_rival())).using(rig.app)
            return Findings(findings=(await check_coexistence(both, rig.profile, self.subject.rival.patches, found),))
        async with open_bench(rig) as bench:
            return Findings(
                findings=(await _ON_A_BENCH[check](bench, found), *bench.cleanup(found.baseline.left.temporary))
            )
