"""The package and build layers: getting the candidate, and the checks that need no DSH."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dsheval.errors import BadInput, Fault
from dsheval.records.base import Record
from dsheval.run.job import in_background
from dsheval.sources import digests, plugins
from dsheval.sources.failures import Uninstallable
from dsheval.sources.toolchain import build_tools
from dsheval.sources.wants import PNPM, Want, plugin_of, root_of
from dsheval.spec.conformance import Build
from dsheval.spec.plugin import Plugin
from dsheval.spec.source import Source
from dsheval.verify.build import Builder, failed_build
from dsheval.verify.candidate import Candidate, read_candidate
from dsheval.verify.contents import check_bytes, check_hygiene
from dsheval.verify.findings import Finding, Findings, finding, needless
from dsheval.verify.frozen import check_frozen, identity_of, tarball_in
from dsheval.verify.manifest import check_identity, check_manifest, is_named
from dsheval.verify.peers import Declaration, check_peers
from dsheval.verify.subject import Subject
from dsheval.verify.tree import Tree, pack, read_tree
from dsheval.verify.workshop import Workshop


class _Packed(Record):
    sha256: str


@dataclass(frozen=True)
class Obtained:
    candidate: Candidate
    plugin: Plugin  # whose source is the candidate
    tree: Tree | None
    listed: tuple[str, ...] | None  # what `npm pack` takes from the tree, where that is not the candidate itself
    frozen: Path | None  # this version's frozen tarball
    workspace: Tree | None


def installed(plugin: Plugin) -> Want:
    """As DSH's users are told to install: an install script that the spec does not allow is left out."""
    return plugin_of(plugin, skip_scripts=True)


async def obtain(subject: Subject, workshop: Workshop) -> Obtained:
    package, options = subject.spec.package, workshop.options
    vault = options.freeze or package.frozen
    tree = fresh = None
    apart = [path for path in (options.records, options.freeze, package.frozen) if path]
    if folder := subject.folder or package.tree:
        tree = read_tree(folder, subject.file.parent if subject.file else folder, apart)
        fresh = await _pack(tree, workshop)
    candidate = fresh if subject.folder and fresh else read_candidate(await _tarball(subject.plugin, workshop))
    places = [tarball_in(vault.resolve(), candidate)] if vault and is_named(candidate) else []
    frozen = next((path for path in (*places, candidate.path) if identity_of(path).is_file()), None)
    if frozen and subject.folder:
        if not frozen.is_file():
            raise BadInput(f"{frozen} is frozen but missing; restore it, or give the plugin a new version")
        candidate = read_candidate(frozen)
    plugin = subject.plugin
    if plugin.source.path:
        plugin = plugin.model_copy(update={"source": Source(path=candidate.path)})
    listed, files = tuple(fresh.files) if fresh and fresh is not candidate else None, subject.spec.workspace
    workspace = read_tree(files, subject.file.parent, apart, is_package=False) if files and subject.file else None
    return Obtained(candidate, plugin, tree, listed, frozen, workspace)


async def _tarball(plugin: Plugin, workshop: Workshop) -> Path:
    """The very bytes that are locked. A release that cannot be installed still has a tarball to check."""
    source = plugin.source
    if not source.path:
        try:
            digest = str(plugins.named(await workshop.entry(installed(plugin)))[-1].digest)
            algorithm, value = digests.split(digest)
            source = source.model_copy(update={"sha256": value} if algorithm == "sha256" else {"integrity": digest})
        except Uninstallable:
            pass
    try:
        return await in_background(lambda: workshop.cache.tarball(source))
    except Uninstallable as error:
        raise BadInput(str(error)) from None


async def _pack(tree: Tree, workshop: Workshop) -> Candidate:
    folder, root = workshop.options.folder, root_of(None)

    async def work() -> _Packed:
        return _Packed(sha256=await pack(tree, await workshop.sandbox(), await workshop.tree(root), folder))

    key = await workshop.add("npm pack", (tree.digest, await workshop.pin(root)), work)
    await workshop.run()
    sha256 = workshop.result(key, _Packed).sha256
    path = folder / f"{sha256}.tgz"
    if path.is_file() and (candidate := read_candidate(path)).sha256 == sha256:
        return candidate
    return read_candidate(folder / f"{(await work()).sha256}.tgz")


def package_findings(
    subject: Subject, obtained: Obtained, declarations: Sequence[Declaration], nodes: Mapping[str, str]
) -> list[Finding]:
    candidate, expected, tree = obtained.candidate, subject.spec.package, obtained.tree
    withheld = tree.withheld if tree and subject.folder else ()
    promised = () if subject.plugin.allow_host_version else subject.spec.hosts
    return [
        check_identity(candidate, expected),
        check_manifest(candidate, nodes),
        check_peers(candidate, declarations, promised),
        check_bytes(candidate, expected, tree.files if tree else None, obtained.listed, withheld),
        check_frozen(candidate, expected, obtained.frozen),
        check_hygiene(candidate, expected, withheld),
    ]


async def plan_build(subject: Subject, obtained: Obtained, workshop: Workshop) -> str | list[Finding]:
    """The key of the build's step, or why there is none."""
    build, tree, twice = subject.spec.build, obtained.tree, workshop.options.chose("determinism")
    if not build:
        return [needless(check, "no spec gives `build` commands") for check in ("build", "determinism")]
    if not tree:
        return [finding(check, "NOT_RUN", "no `package.tree` gives its source") for check in ("build", "determinism")]
    if not (twice or workshop.options.chose("build")):
        return []
    root = _build_root(obtained, build)

    async def work() -> Findings:
        try:
            modules = await in_background(lambda: build_tools(tree.folder, workshop.cache))
        except Uninstallable as error:
            return Findings(findings=tuple(failed_build(str(error))))
        builder = Builder(await workshop.sandbox(), await workshop.tree(root), modules, tree, build)
        return Findings(findings=tuple(await builder.check(obtained.candidate.digests, twice=twice)))

    inputs = (tree.digest, obtained.candidate.sha256, build.stated(), await workshop.pin(root), twice)
    return await workshop.add("build", inputs, work)


def _build_root(obtained: Obtained, build: Build) -> Want:
    """The root has npm, and gets pnpm only for a build that may call it."""
    commands = (*build.commands, *map(str, obtained.candidate.table("scripts").values()))
    pnpm = PNPM.specs[-1:] if any("pnpm" in command for command in commands) else ()
    return root_of(obtained.plugin.model_copy(update={"packages": (*obtained.plugin.packages, *pnpm)}))


def recorded(workshop: Workshop, key: str, checks: Sequence[str], host: str | None = None) -> Sequence[Finding]:
    """What a step found. If it faulted, that is what each of its checks found."""
    try:
        return workshop.result(key, Findings).findings
    except Fault as fault:
        return [finding(check, "INFRA_ERROR", str(fault), host=host) for check in checks]
