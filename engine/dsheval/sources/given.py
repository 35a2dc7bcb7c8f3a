"""The packages that a spec names, and those inside them, as files in memory."""

import io
import posixpath
import re
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dsheval.atomic import replace
from dsheval.errors import Mismatch
from dsheval.sources import archives, diffs, digests, lockfile, packlist, registry, remote
from dsheval.sources.archives import Files
from dsheval.sources.depot import Depot, mirror_files
from dsheval.sources.entry import Download, Package
from dsheval.sources.failures import Uninstallable, mismatch
from dsheval.sources.manifest import Manifest
from dsheval.spec.source import Source

_MAX_INNER = 200
_ARCHIVES = (".tgz", ".tar", ".gz", ".zip", ".bz2", ".xz")


@dataclass(frozen=True)
class Given:
    package: Package
    manifest: Manifest
    files: Files


def first_read(source: Source, home: Path, depot: Depot) -> list[Given]:
    if source.path:
        return of_path(source, home)
    file, digest = remote.first_fetch(source, depot)
    return _described(source, _unpacked(source, file), digest, lockfile.label(source, home))


def of_path(source: Source, home: Path) -> list[Given]:
    """A `path` source as it is now."""
    assert source.path
    if source.path.is_file():
        digests.check(source.path, remote.title(source), *digests.stated(source))
        files = _unpacked(source, source.path)
    else:
        files = _patched(source, packlist.read_folder(source.path / (source.folder or ""), home))
    return _described(source, files, None, lockfile.label(source, home))


def pinned_read(source: Source, pinned: Package, depot: Depot) -> list[Given]:
    """The download that `pinned` locks, under the source's present diffs."""
    file = archive_of(source, pinned, depot)
    if file == depot.path(pinned.download()):
        digests.check(file, remote.title(source), *digests.stated(source))
    return _described(source, _unpacked(source, file), pinned.digest, pinned.source)


def locked_read(source: Source, locked: Package, home: Path, depot: Depot) -> list[Given]:
    """The source's packages, if its files are the locked ones."""
    found = of_path(source, home) if source.path else pinned_read(source, locked, depot)
    if found[0].package.tree != locked.tree:
        raise mismatch(f"The content of {remote.title(source)}", str(locked.tree), str(found[0].package.tree))
    return found


def archive_of(source: Source, locked: Package, depot: Depot) -> Path:
    """The locked download or, as GitHub and the like generate their archives, another with the very same files."""
    wanted, what = locked.download(), remote.title(source)
    if source.npm:
        return depot.obtain(wanted, what, partial(registry.download, source.npm, depot))
    for known in filter(None, (wanted, regenerated(locked, depot))):
        if file := depot.held(known):
            return file
    with depot.scratch() as scratch, depot.replacing(wanted, what):
        mirrored = (file for file in mirror_files() if file.suffix in _ARCHIVES and _same_files(source, file, locked))
        if file := next(mirrored, None):
            file = Path(shutil.copyfile(file, scratch / "copy"))
        else:
            file = remote.download(source, depot, scratch)
        try:
            return depot.keep(file, wanted, what)
        except Mismatch:
            if not _same_files(source, file, locked):
                raise
        twin = wanted._replace(digest=digests.measure(file))
        replace(_note(locked, depot), twin.digest.encode())
        return depot.keep(file, twin, what)


def _note(locked: Package, depot: Depot) -> Path:
    return depot.folder / "regenerated" / Download(str(locked.tree), locked.source).name


def regenerated(locked: Package, depot: Depot) -> Download | None:
    """The archive that was accepted in place of the locked one."""
    if not (locked.tree and _note(locked, depot).is_file()):
        return None
    digest = _note(locked, depot).read_text(errors="replace")
    return Download(digest, locked.source) if re.fullmatch(digests.PATTERN, digest) else None


def _same_files(source: Source, file: Path, locked: Package) -> bool:
    try:
        return archives.tree_digest(_unpacked(source, file)) == locked.tree
    except Uninstallable:
        return False


def _unpacked(source: Source, file: Path) -> Files:
    with file.open("rb") as archive:
        return _patched(source, archives.read(archive, remote.title(source), source.folder or ""))


def _patched(source: Source, files: Files) -> Files:
    for diff in source.diffs:
        files = diffs.apply(files, diff)
    return files


def _described(source: Source, files: Files, digest: str | None, label: str) -> list[Given]:
    top = describe(files, remote.title(source), label)
    applied = tuple(digests.measure(diff) for diff in source.diffs)
    found = {"": Given(top.package.but(digest=digest, diffs=applied), top.manifest, files)}
    waiting, size = [""], 0
    while waiting:
        owner = found[waiting.pop()]
        for within in inner_paths(owner).values():
            if within not in found:
                if len(found) > _MAX_INNER:
                    raise Uninstallable(f"{top.package.id} has more than {_MAX_INNER} `file:` dependencies.")
                found[within] = describe(_inner(files, within, owner), f"{within} in {label}", label, within)
                waiting.append(within)
                if (size := size + archives.size_of(found[within].files)) > archives.MAX_BYTES:
                    raise Uninstallable(f"The `file:` dependencies of {top.package.id} unpack to too much.")
    return list(found.values())


def describe(files: Files, what: str, label: str = "", within: str = "") -> Given:
    manifest = Manifest.of(files, what)
    package = Package(
        name=manifest.name,
        version=manifest.version,
        tree=archives.tree_digest(files),
        licence=manifest.licence,
        source=label,
        within=within,
        declared=manifest.declared,
        scripts=manifest.install_scripts(files),
    )
    return Given(package, manifest, files)


def inner_paths(given: Given) -> dict[str, str]:
    """Its `file:` dependencies, as paths from the top of the source."""
    return {
        name: posixpath.normpath(posixpath.join(given.package.within, spec.partition(":")[2] or spec))
        for ranges in given.manifest.ranges().values()
        for name, spec in ranges.items()
        if spec.startswith(("file:", "link:", "./", "../"))
    }


def _inner(files: Files, within: str, owner: Given) -> Files:
    if within in files:
        return archives.read(io.BytesIO(files[within].data), within)
    if inner := archives.below(files, within):
        return inner
    raise Uninstallable(
        f"{owner.package.id} depends on {within}, which is not among the files that it packs. "
        "Move it into the package, or depend on a published version."
    )
