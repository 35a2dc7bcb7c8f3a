"""A plugin with its companions and its whole dependency tree."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dsheval.errors import Mismatch
from dsheval.sources import archives, given, layout, registry, scripts
from dsheval.sources.archives import Files
from dsheval.sources.depot import Depot
from dsheval.sources.entry import NPM_NAME, Entry, Package
from dsheval.sources.failures import Uninstallable
from dsheval.sources.given import Given
from dsheval.sources.manifest import Manifest
from dsheval.sources.wants import Want
from dsheval.spec.source import Source

if TYPE_CHECKING:
    from dsheval_sandbox import Sandbox

MAX_TREE_BYTES = 4 << 30
_FROM_REGISTRY = re.compile(rf"(npm:{NPM_NAME}(@|$))?(?!\.)[\w.*^~<>=|+ -]*(?<!\.tgz)(?<!\.tar)(?<!\.gz)")


def named(entry: Entry) -> list[Package]:
    """The packages that the spec's sources stand for, in their order."""
    return [package for package in entry.packages if package.source and not package.within]


def resolve(want: Want, home: Path, depot: Depot, earlier: Entry | None) -> Entry:
    """`earlier` locks the same sources. Its downloads are kept, and so is its tree if the ranges are the same."""
    pins = named(earlier) if earlier else []
    found: list[Given] = []
    for number, source in enumerate(want.sources):
        if len(pins) == len(want.sources) and not source.path:
            found += given.pinned_read(source, pins[number], depot)
        else:
            found += given.first_read(source, home, depot)
    kept = earlier and _refreshed(earlier, [each.package for each in found])
    packages = kept or _standalone(found) or _with_dependencies(found, want.name, depot)
    return _entry(want, packages)


def current(want: Want, home: Path, locked: Entry | None) -> Entry | None:
    """The entry with its `path` sources as they are now; None if that needs the network."""
    if locked and not any(source.path for source in want.sources):
        return locked
    if not locked and not all(source.path for source in want.sources):
        return None
    found = [each for source in want.sources if source.path for each in given.of_path(source, home)]
    if locked and (packages := _refreshed(locked, [each.package for each in found])):
        return _entry(want, packages).but(root=locked.root)
    alone = all(source.path for source in want.sources) and not want.root and _standalone(found)
    return _entry(want, alone) if alone else None


def _entry(want: Want, packages: Sequence[Package]) -> Entry:
    tops = [package for package in packages if package.source and not package.within]
    bundles = tuple(package.name for package in tops)
    if len(set(bundles)) < len(bundles):
        raise Uninstallable(f"{want.name} and its companions name one package twice: {', '.join(bundles)}.")
    return Entry(
        role="plugin",
        name=tops[-1].name,
        version=tops[-1].version,
        bundles=bundles,
        allowed=want.allow_scripts,
        skipped=want.skip_scripts,
        packages=tuple(packages),
    )


def _refreshed(locked: Entry, fresh: list[Package]) -> list[Package] | None:
    by_origin = {(package.source, package.within): package for package in fresh}
    packages = []
    for old in locked.packages:
        if new := by_origin.pop((old.source, old.within), None):
            if new.declared != old.declared:
                return None
            old = new.but(places=old.places, needs=old.needs)
        packages.append(old)
    return None if by_origin else packages


def _standalone(found: list[Given]) -> list[Package] | None:
    if any(each.manifest.ranges() for each in found):
        return None
    return [each.package.but(places=(each.package.name,)) for each in found]


def _with_dependencies(found: list[Given], what: str, depot: Depot) -> list[Package]:
    tops = [number for number, each in enumerate(found) if not each.package.within]
    lock = registry.resolve([_stub(each, found) for each in found], tops, what, depot)
    ids = {f"{each.package.name}@file:given/{number}": each.package for number, each in enumerate(found)}
    nodes = layout.lay_out(lock, {package.id: id for id, package in ids.items() if not package.within})

    def placed(id: str, package: Package) -> Package:
        node = nodes.pop(id, layout.Node(id))
        needs = sorted(ids[need].id if need in ids else need for need in node.needs)
        return package.but(places=tuple(node.places), needs=tuple(needs))

    own = [placed(id, package) for id, package in ids.items()]
    return own + described([placed(id, pinned(node)) for id, node in sorted(nodes.items())], what, depot)


def pinned(node: layout.Node) -> Package:
    name, _, version = node.id.rpartition("@")
    return Package(name=name, version=version, digest=node.integrity, places=tuple(node.places))


def described(packages: list[Package], what: str, depot: Depot) -> list[Package]:
    """With the licence and the install scripts that their tarballs state."""
    registry.fetch(packages, what, depot)
    done = []
    for package in packages:
        files = files_of(package, depot)
        manifest = Manifest.of(files, package.id)
        done.append(package.but(licence=manifest.licence, scripts=manifest.install_scripts(files)))
    return done


def _stub(each: Given, found: list[Given]) -> dict[str, Any]:
    """All that pnpm gets to see of a package."""
    numbers = {other.package.within: n for n, other in enumerate(found) if other.package.source == each.package.source}
    inner = {name: f"file:../{numbers[within]}" for name, within in given.inner_paths(each).items()}
    stub: dict[str, Any] = {"name": each.package.name, "version": each.package.version}
    for key, ranges in each.manifest.ranges().items():
        for name, spec in ranges.items():
            if not re.fullmatch(NPM_NAME, name) or (name not in inner and not _FROM_REGISTRY.fullmatch(spec)):
                raise Uninstallable(
                    f"{each.package.id} asks for {name!r} as {spec[:200]!r}. Only versions from a registry and `file:` "
                    "paths inside the package can be locked; a diff can change its package.json."
                )
        stub[key] = {name: inner.get(name, spec) for name, spec in ranges.items()}
    return stub


def files_of(package: Package, depot: Depot) -> Files:
    """Of a registry package whose tarball was fetched and checked."""
    with depot.path(package.download()).open("rb") as archive:
        return archives.read(archive, package.id)


def contents(want: Want, entry: Entry, depot: Depot) -> Iterable[tuple[Package, Files]]:
    """Each package with its verified files, one at a time."""
    sources: list[tuple[Source, Package]] = list(zip(want.sources, named(entry), strict=True))
    tarballs = [package for source, package in sources if source.npm == package.id]
    registry.fetch(tarballs + [package for package in entry.packages if not package.source], want.name, depot)
    own = {
        (locked.source, each.package.within): each
        for source, locked in sources
        for each in given.locked_read(source, locked, entry.home, depot)
    }
    for package in entry.packages:
        files = own[package.source, package.within].files if package.source else files_of(package, depot)
        manifest = Manifest.of(files, package.id)
        if package.source and (manifest.name, manifest.version) != (package.name, package.version):
            raise Mismatch(f"The lock calls it {package.id}, but its files say {manifest.name}@{manifest.version}.")
        yield package, files


def get(want: Want, entry: Entry, depot: Depot, sandbox: "Sandbox | None") -> Path:
    return depot.tree(entry.digest, want.name, partial(_install, want, entry, depot, sandbox)) / "node_modules"


def _install(want: Want, entry: Entry, depot: Depot, sandbox: "Sandbox | None", tree: Path) -> None:
    builds = []
    size = 0
    links: dict[Path, Path] = {}
    for package, files in contents(want, entry, depot):
        manifest = Manifest.of(files, package.id)
        if package.source and not package.within and manifest.bundle is None:
            raise Uninstallable(f"{package.id} is no DSH plugin: its package.json declares no `dsh.bundle`.")
        if entry.on_scripts(package.name) != "skipped" and (commands := manifest.install_scripts(files)):
            builds.append(package.but(scripts=commands))
        size += len(package.places) * archives.size_of(files)
        if size > MAX_TREE_BYTES:
            raise Uninstallable(f"{want.name} and its dependencies take more than {MAX_TREE_BYTES >> 30} GiB.")
        links = place(package, files, tree / "node_modules") | links
    link(links)
    scripts.run(want, entry, builds, tree, depot, sandbox)


def place(package: Package, files: Files, modules: Path) -> dict[Path, Path]:
    """Write the package, and return the links that its programs need."""
    manifest = Manifest.of(files, package.id)
    programs = {
        name: path for name, path in manifest.programs.items() if path in files and re.fullmatch(NPM_NAME, name)
    }
    files = files | {path: files[path]._replace(executable=True) for path in programs.values()}
    links: dict[Path, Path] = {}
    for location in package.places:
        archives.write(files, modules / location)
        above, nested, alias = location.rpartition("/node_modules/")
        links |= {
            modules / (above + nested) / ".bin" / name: Path("..", alias, path) for name, path in programs.items()
        }
    return links


def link(links: dict[Path, Path]) -> None:
    """Links come after every file, so that nothing is ever written through one."""
    for path, target in links.items():
        path.parent.mkdir(exist_ok=True)
        if not path.exists():
            path.symlink_to(target)
