"""A whole verification, from a subject to its verdict."""

import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from dsheval import __version__
from dsheval.errors import Fault
from dsheval.plan.permissions import Permission, needs_consent, permissions
from dsheval.records.store import open_store
from dsheval.run.job import variable
from dsheval.sources.semver import npm_version
from dsheval.spec.plugin import Plugin
from dsheval.spec.run import DEFAULT_HOST
from dsheval.text import one_line
from dsheval.verify.findings import CHECKS, RUNTIME, Finding, finding, merged, needless, some
from dsheval.verify.frozen import freeze
from dsheval.verify.peers import declaration
from dsheval.verify.release import Obtained, installed, obtain, package_findings, plan_build, recorded
from dsheval.verify.runtime import UNLOADED, HostRun
from dsheval.verify.subject import Subject
from dsheval.verify.verdict import HostResult, Release, Verification, depth, layer_verdicts, not_proven, overall
from dsheval.verify.workshop import Options, Workshop


def to_agree(subject: Subject, options: Options) -> list[str]:
    """What the user must consent to. Empty if no key or host is handed out and no model is paid."""
    granted = permissions(subject.trial) if subject.trial and options.chose("trial") else []
    for plugin in _loaded(subject, options):
        granted += [Permission("key", name, f"the plugin {plugin.name}") for name in plugin.required_env]
        granted += [Permission("host", host, f"the plugin {plugin.name}") for host in plugin.network]
    lines = [f"  {permission}" for permission in dict.fromkeys([*_files(subject), *granted])]
    budget = subject.trial and options.chose("trial") and subject.trial.run.budget
    lines += [f"  the agent trial may spend {budget.tokens:,} tokens"] if budget else []
    return ["This verification would be allowed the following:", *lines] if needs_consent(granted) else []


def _files(subject: Subject) -> list[Permission]:
    """By their real names, as a stranger's spec could name any folder of the user's."""
    plugins = [each.plugin for each in (subject.own, subject.rival) if each]
    sources = [source for plugin in plugins for source in (plugin.source, *plugin.companions)]
    paths = [subject.spec.workspace, subject.spec.package.tree, *(p for s in sources for p in (s.path, *s.diffs))]
    return [Permission("file", str(path.resolve()), "the sandbox") for path in paths if path]


def _loaded(subject: Subject, options: Options) -> list[Plugin]:
    own = [subject.plugin] if any(map(options.chose, RUNTIME)) else []
    return [*own, *([subject.rival.plugin] if subject.rival and options.chose("coexistence") else ())]


async def verify(subject: Subject, options: Options) -> Verification:
    """The caller sees to consent."""
    secrets = {
        name: variable(name, f"the plugin {plugin.name}", os.environ)
        for plugin in _loaded(subject, options)
        for name in plugin.required_env
    }
    with open_store(options.records, write=True) as store:
        workshop = Workshop(options, store, subject.file, secrets)
        obtained = await obtain(subject, workshop)
        findings, hosts = await _check(subject, obtained, workshop)
        result = _conclude(
            subject, obtained, workshop, findings, hosts, await _unrun_scripts(obtained, workshop, hosts)
        )
        if options.freeze and result.verdict in ("PASS", "QUALIFIED_PARTIAL_PASS") and not result.exit_code():
            result = result.model_copy(update={"frozen": freeze(obtained.candidate, options.freeze).name})
        store.add(f"verify/result/{obtained.candidate.sha256}", "verify", result.model_dump_json().encode())
    return result


async def _check(subject: Subject, obtained: Obtained, workshop: Workshop) -> tuple[list[Finding], list[HostResult]]:
    options, candidate = workshop.options, obtained.candidate
    declared = {host.name: declaration(candidate, host.name, npm_version(host.version)) for host in subject.known}
    runs = [HostRun(subject, obtained, workshop, host, declared[host.name]) for host in subject.hosts]
    for run in runs if _loaded(subject, options) else ():
        await run.plan(nowhere_else=not any(each.declaration.declared for each in runs))
    build = await plan_build(subject, obtained, workshop)
    await workshop.run()
    hosts = [run.result() for run in runs]
    nodes = {host.name: host.node for host, run in zip(hosts, runs, strict=True) if host.node and run.checked}
    findings = package_findings(subject, obtained, list(declared.values()), nodes)
    findings += recorded(workshop, build, ("build", "determinism")) if isinstance(build, str) else build
    findings += [found for run in runs for found in run.findings()]
    findings += await _trial(subject, obtained, workshop, findings)
    return _chosen(merged(findings), options), hosts


async def _trial(
    subject: Subject, obtained: Obtained, workshop: Workshop, findings: Sequence[Finding]
) -> list[Finding]:
    if not subject.trial:
        return [needless("trial", "no spec names a `trial`")]
    if not workshop.options.chose("trial"):
        return []
    host = subject.trial.host.name
    if any((found.check, found.host, found.summary) == ("tools", host, UNLOADED) for found in findings):
        return [finding("trial", "NOT_RUN", UNLOADED, host=host)]
    from dsheval.verify.trial import check_trial

    return [await check_trial(subject.trial, obtained.plugin, workshop)]


def _chosen(findings: Sequence[Finding], options: Options) -> list[Finding]:
    """A check that was left out is not run, but a plugin that does not load is never passed over in silence."""
    kept = [
        found
        for found in findings
        if options.chose(found.check)
        or found.check == "control"
        or (found.check == "lifecycle" and found.status == "FAIL")
        or not (found.required or found.host)
    ]
    absent = CHECKS.keys() - {found.check for found in kept} - {"control"}
    kept += [finding(check, "NOT_RUN", "left out on the command line") for check in absent]
    # A Host that cannot support a check is no gap, as long as another one ran it.
    ran = {found.check for found in kept if found.status != "NOT_RUN" or not (found.required or found.host)}
    return merged(found if found.check in ran else found.model_copy(update={"required": True}) for found in kept)


async def _unrun_scripts(obtained: Obtained, workshop: Workshop, hosts: Sequence[HostResult]) -> list[str]:
    with suppress(Fault):
        if any(host.app for host in hosts):
            entry = await workshop.entry(installed(obtained.plugin))
            if names := [
                package.id for package in entry.packages if package.scripts and package.name not in entry.allowed
            ]:
                return [f"What the install scripts of {some(names)} do; only those in `allowScripts` are run."]
    return []


def _conclude(
    subject: Subject,
    obtained: Obtained,
    workshop: Workshop,
    findings: list[Finding],
    hosts: list[HostResult],
    further: list[str],
) -> Verification:
    candidate = obtained.candidate
    default = next((host for host in hosts if host.name == DEFAULT_HOST and host.tools), None)
    with_tools = default or next((host for host in hosts if host.tools), None)
    return Verification(
        verdict=overall(findings),
        layers=layer_verdicts(findings),
        release=Release(
            source=one_line(subject.title),
            name=one_line(candidate.name),
            version=one_line(candidate.version),
            sha256=candidate.sha256,
            files=len(candidate.files),
            size=candidate.path.stat().st_size,
        ),
        tools=with_tools.tool_names() if with_tools else (),
        tools_host=with_tools.name if with_tools else None,
        hosts=tuple(host.model_copy(update={"depth": depth(host, findings)}) for host in hosts),
        checks=tuple(findings),
        not_proven=not_proven(findings, [*further, *subject.spec.not_proven]),
        environment={
            "date": datetime.now(UTC).date().isoformat(),
            "system": f"{platform.system()} {platform.machine()}",
            "sandbox": workshop.sandbox_name or "none needed",
            "dsheval": __version__,
        },
        steps={"ran": workshop.ran, "reused": workshop.reused},
        frozen=obtained.frozen and obtained.frozen.name,
    )
