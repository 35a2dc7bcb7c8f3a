"""One audit: drift between spec and lock, damage in the cache, and what each source is and did."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsheval.audit import conduct, integrity
from dsheval.audit.findings import Bundle, Component, Finding, Report
from dsheval.errors import DshevalError, Fault, Mismatch
from dsheval.sources import inspect, lockfile, plugins, survey
from dsheval.sources.cache import Cache
from dsheval.sources.entry import Entry, Package
from dsheval.sources.lock import Lock
from dsheval.sources.manifest import Manifest
from dsheval.sources.wants import BWRAP, PNPM, Want, plugin_of
from dsheval.spec.plugin import Host, Patch, Plugin
from dsheval.spec.project import Project
from dsheval.spec.run import DEFAULT_HOST
from dsheval.spec.setup import Setup

_PARALLEL = 4


def audit(project: Project, run: str | None, records: Path, consent: survey.Consent, *, osv: bool = False) -> Report:
    setups = survey.setups_of(project, run)
    wants = survey.wants_of(project, setups)
    lock = Lock.beside(project.file)
    auditor = _Auditor(project, setups, records, lock, survey.cache_for(setups, wants, consent))
    tools = [tool for tool in (PNPM, BWRAP) if (entry := lock.entry(tool)) and auditor.cache.has(entry)]
    with ThreadPoolExecutor(_PARALLEL) as pool:
        sources = tuple(pool.map(auditor.source, wants + (tools if wants else [])))
    report = Report(
        spec=str(project.file),
        lock=str(lockfile.SHIPPED_LOCK if lock.of_shipped else lock.file),
        sources=sources,
        unused=() if lock.of_shipped else tuple(sorted(lock.entries.keys() - set(map(lock.key, wants)))),
    )
    if osv:
        from dsheval.audit.osv import with_vulnerabilities

        return with_vulnerabilities(report)
    return report


@dataclass(frozen=True)
class _Auditor:
    project: Project
    setups: list[Setup]
    records: Path
    lock: Lock
    cache: Cache

    def source(self, want: Want) -> Finding:
        try:
            entry = self.lock.current(want)
        except DshevalError as error:
            return Finding(role=want.role, name=want.name, problems=(str(error),))
        pinned = self.lock.pinned(want)
        drift = self._drift(want, pinned, entry)
        if not (shown := entry or pinned):
            return Finding(role=want.role, name=want.name, problems=drift)
        entries = {each.digest: each for each in (shown, pinned) if each}.values()
        downloads = list(dict.fromkeys(p for each in entries for p in integrity.damaged_downloads(each, self.cache)))
        trees = [problem for each in entries for problem in integrity.damaged_tree(each, self.cache)]
        finding = Finding(
            role=want.role,
            name=want.name,
            version=shown.version,
            digest=shown.digest,
            licence=want.licence or next((p.licence for p in shown.packages if p.name == shown.name), ""),
            cached=self.cache.has(shown),
            problems=(*drift, *downloads, *trees),
            packages=tuple(_component(want, shown, package) for package in shown.packages),
        )
        if want.role != "plugin":
            return finding
        finding = finding.model_copy(update=self._permissions(want, shown))
        if entry and not downloads:
            return finding.model_copy(update=self._inspected(want, entry, finding))
        return finding

    def _drift(self, want: Want, pinned: Entry | None, entry: Entry | None) -> tuple[str, ...]:
        if entry and (self.lock.of_shipped or self.lock.key(want) in lockfile.shipped()) and not pinned:
            return ()
        if not pinned:
            return (f"the lock has no entry for {self.lock.key(want).split(' ', 2)[2]}. Run `dsheval lock`.",)
        if not entry:
            return ("it asks for other dependencies than the locked ones. Run `dsheval lock`.",)
        if entry.digest != pinned.digest and not self.lock.of_shipped:
            return (
                f"its files have changed since they were locked: {entry.digest}, not {pinned.digest}. "
                "`dsheval lock` accepts them.",
            )
        return ()

    def _plugin(self, want: Want) -> Plugin:
        known = [*(plugin for setup in self.setups for plugin in setup.plugins), *self.project.documents]
        return next(plugin for plugin in known if isinstance(plugin, Plugin) and plugin_of(plugin) == want)

    def _permissions(self, want: Want, entry: Entry) -> dict[str, Any]:
        plugin = self._plugin(want)
        seen = tuple(conduct.observed(self.setups, self.records, want.name, entry.digest))
        return {"required_env": plugin.required_env, "network": plugin.network, "observed": seen}

    def _inspected(self, want: Want, entry: Entry, finding: Finding) -> dict[str, Any]:
        """Read from the locked bytes, as what a lock says of licences and scripts could be anyone's words."""
        plugin = self._plugin(want)
        hosts = {setup.host for setup in self.setups if plugin in setup.plugins}
        hosts = hosts or {self.project.named(Host, DEFAULT_HOST)}
        components, bundles, problems = [], [], list(finding.problems)
        compare = finding.cached and not problems and not entry.allowed
        try:
            for package, files in plugins.contents(want, entry, self.cache):
                manifest = Manifest.of(files, package.id)
                read = package.but(licence=manifest.licence, scripts=manifest.install_scripts(files))
                components.append(_component(want, entry, read, tuple(inspect.native_binaries(files))))
                if package.source and not package.within:
                    peers = {host.name: tuple(inspect.peers(manifest, host.version)) for host in hosts}
                    bundles.append(Bundle(name=package.id, rows=inspect.bundle_rows(manifest, files), peers=peers))
                if compare:
                    problems += integrity.unlike_its_download(package, files, self.cache.tree_of(entry))
        except Mismatch as error:
            return {"problems": (*problems, str(error))}
        except Fault as error:
            return {"fault": f"it could not be inspected: {error}"}
        for name in plugin.patches:
            rows = inspect.read_rows(self.project.named(Patch, name, by=plugin).rows)
            bundles.append(Bundle(name=f"Patch {name}", rows=rows))
        licence = next(component.licence for component in components if component.name == entry.name)
        return {
            "packages": tuple(components),
            "bundles": tuple(bundles),
            "problems": tuple(problems),
            "licence": licence,
        }


def _component(want: Want, entry: Entry, package: Package, native: tuple[str, ...] = ()) -> Component:
    from_npm = not package.within and package.source.partition(":")[0] in ("", "npm")
    ecosystems = {"plugin": "npm" if from_npm else None, "host": "PyPI", "data": None}
    versions = {other.name: other.id for other in entry.packages} if package.file else {}
    return Component(
        name=want.name if want.role == "data" else package.name,
        version=package.version,
        digest=package.digest or package.tree or "",
        licence=want.licence or package.licence,
        ecosystem=ecosystems.get(want.role, "conda"),
        source=package.source,
        needs=tuple(versions.get(need, need) for need in package.needs),
        diffs=package.diffs,
        scripts=package.scripts,
        on_scripts=entry.on_scripts(package.name),
        native=native,
    )
