"""What differs between two lock entries, in the user's words."""

import stat
from collections import defaultdict
from collections.abc import Iterator

from dsheval.errors import DshevalError
from dsheval.sources import archives, inspect, plugins, seals
from dsheval.sources.archives import File, Files
from dsheval.sources.cache import Cache
from dsheval.sources.entry import Entry, Package
from dsheval.sources.manifest import Manifest
from dsheval.sources.wants import Want
from dsheval.text import one_line

_LISTED = 10


def between(old: Entry, new: Entry, cache: Cache, want: Want) -> list[str]:
    """`want` is what `new` locks."""
    now = {p.id: files for p, files in plugins.contents(want, new, cache) if p.source} if new.role == "plugin" else {}

    def files(package: Package) -> Files | None:
        return now.get(package.id) or _files(new, package, cache)

    before, after = _by_name(old), _by_name(new)
    lines = list(
        _differences(
            {f"may run the scripts of {n}" for n in old.allowed}, {f"may run the scripts of {n}" for n in new.allowed}
        )
    )
    for name in sorted(before.keys() | after.keys()):
        gone = [package for pin, package in before[name].items() if pin not in after[name]]
        come = [package for pin, package in after[name].items() if pin not in before[name]]
        if len(gone) == len(come) == 1:
            lines.append(_heading(gone[0], come[0]))
            if new.role == "plugin":
                lines += (f"  {line}" for line in _inside(_files(old, gone[0], cache), files(come[0])))
            continue
        lines += (f"- {package.id}" for package in gone)
        for package in come:
            lines.append(f"+ {package.id}")
            if new.role == "plugin":
                lines += (f"  + {power}" for power in sorted(_powers(files(package) or {})))
    return lines


def _by_name(entry: Entry) -> dict[str, dict[object, Package]]:
    found: dict[str, dict[object, Package]] = defaultdict(dict)
    for package in entry.packages:
        found[package.name][package.version, package.digest, package.tree] = package
    return found


def _heading(old: Package, new: Package) -> str:
    if old.version != new.version:
        return f"~ {old.name} {old.version} -> {new.version}"
    digests = (old.digest, new.digest) if old.digest != new.digest else (old.tree, new.tree)
    return f"~ {old.id} has the same version and other bytes: {digests[0]} -> {digests[1]}"


def _inside(old: Files | None, new: Files | None) -> Iterator[str]:
    if old is None or new is None:
        yield "its files are not in the cache, so they were not compared"
        yield from (f"it now {power}" for power in sorted(_powers(new or {})))
        return
    changed = {name for name in old.keys() & new.keys() if old[name].data != new[name].data}
    for verb, names in (("added", new.keys() - old.keys()), ("removed", old.keys() - new.keys()), ("changed", changed)):
        if names:
            more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
            yield f"files {verb}: {', '.join(sorted(names)[:_LISTED])}{more}"
    yield from _differences(_powers(old), _powers(new))


def _differences(old: set[str], new: set[str]) -> Iterator[str]:
    yield from (f"- {line}" for line in sorted(old - new))
    yield from (f"+ {line}" for line in sorted(new - old))


def _powers(files: Files) -> set[str]:
    if not files:
        return set()
    manifest = Manifest.of(files, "the package")
    rows = inspect.bundle_rows(manifest, files)
    return {
        f"has the licence {manifest.licence or 'none stated'}",
        *(f"has the {event} script: {one_line(text)}" for event, text in manifest.install_scripts(files).items()),
        *(f"has the native binary {name}" for name in inspect.native_binaries(files)),
        *(f"{change.action} the row {change.id} ({change.detail})" for change in rows.changes),
        *(f"evaluates at {found.at}: {one_line(found.code)}" for found in rows.expressions),
        *(f"asks for {name} {text}" for name, text in manifest.table("peerDependencies").items()),
    }


def _files(entry: Entry, package: Package, cache: Cache) -> Files | None:
    """From the download if that is all of it, else from the installed tree."""
    try:
        if package.digest and not package.diffs and (file := cache.find(package.download())):
            with file.open("rb") as archive:
                return archives.read(archive, package.id, package.source.partition("#")[2])
        if not package.places or seals.damage(tree := cache.tree_of(entry)):
            return None
    except DshevalError:
        return None
    folder = tree / "node_modules" / package.places[0]
    names = [name for name, status in seals.walk(folder) if stat.S_ISREG(status.st_mode)]
    return {name: File((folder / name).read_bytes()) for name in names if not name.startswith("node_modules/")}
