"""The root file system and dsheval's own tools, from conda-forge."""

import shutil
import tempfile
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar

from dsheval.digest import digest_of, file_digest
from dsheval.errors import Fault
from dsheval.sources import digests, lockfile
from dsheval.sources.depot import Depot
from dsheval.sources.entry import Entry, Package
from dsheval.sources.programs import complaint
from dsheval.sources.progress import Advance
from dsheval.sources.wants import Want
from dsheval_sandbox import rootfs

if TYPE_CHECKING:
    from rattler import Client, RepoDataRecord

T = TypeVar("T")
CHANNEL = "conda-forge"
# The oldest systems that are supported, so that a lock does not depend on the machine that wrote it.
_SYSTEMS = {"linux": {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"}, "osx": {"__unix": "0", "__osx": "13.5"}}
_PARALLEL = 8


def _complete(work: Coroutine[Any, Any, T]) -> T:
    import asyncio  # Planning imports this module, and never gets here.

    return asyncio.run(work)


def resolve(want: Want, depot: Depot) -> Entry:
    with depot.task(f"Resolving {want.name}"):
        try:
            records = _complete(_solve(want, depot))
        except Exception as error:  # py-rattler's errors share no base class.
            raise Fault(f"{CHANNEL} cannot supply {', '.join(want.specs)}: {complaint(str(error))}") from error
    packages = tuple(sorted(map(_package, records), key=lambda package: package.name))
    main = want.specs[-1 if want.role == "tool" else 0].split()[0]
    version = next(package.version for package in packages if package.name == main)
    version = version if want.role == "tool" else f"node-{version}"
    return Entry(role=want.role, name=want.name, version=version, packages=packages)


def _client() -> "Client":
    from rattler import Client, Config

    return Client.from_config(Config.load_from_default_locations("pixi"), timeout=600)


async def _solve(want: Want, depot: Depot) -> "list[RepoDataRecord]":
    import rattler

    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in _SYSTEMS[want.platform.split("-")[0]].items()
    ]
    return await rattler.solve(
        [CHANNEL],
        want.specs,
        gateway=rattler.Gateway(depot.subfolder("indexes"), client=_client()),
        platforms=[rattler.Subdir(want.platform), "noarch"],
        virtual_packages=system,
    )


def _package(record: "RepoDataRecord") -> Package:
    if not record.sha256:
        raise Fault(f"{CHANNEL} gives no SHA-256 for {record.file_name}, so it cannot be locked.")
    return Package(
        name=record.name.normalized,
        version=str(record.version),
        digest=f"sha256:{record.sha256.hex()}",
        licence=record.license or "",
        needs=tuple(sorted({need.split()[0] for need in record.depends if not need.startswith("__")})),
        file=f"{record.subdir}/{record.file_name}",
        size=record.size or 0,
        noarch="python" if record.noarch.python else "generic" if record.noarch.generic else None,
    )


def tree_key(entry: Entry) -> str:
    """A root is also shaped by the code that assembles it."""
    return digest_of(entry.digest, file_digest(Path(rootfs.__file__))) if entry.role == "root" else entry.digest


def get(want: Want, entry: Entry, depot: Depot) -> Path:
    return depot.tree(tree_key(entry), want.name, partial(_install, want, entry, depot))


def tool(want: Want, depot: Depot) -> Entry:
    """Tools run outside the sandbox, so no project's lock has a say in them."""
    key = lockfile.key_of(want)
    if entry := lockfile.shipped().get(key):
        return entry
    with depot.turn("tools"):
        own = lockfile.read(file := depot.folder / "tools.lock")
        if key not in own:
            own[key] = resolve(want, depot)
            lockfile.write(file, own)
        return own[key]


def _install(want: Want, entry: Entry, depot: Depot, prefix: Path) -> None:
    import rattler

    files = _fetch(want, entry, depot)
    with depot.task(f"Installing {want.name}"), tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
        records = [_record(package, file, Path(scratch)) for package, file in zip(entry.packages, files, strict=True)]
        installing = rattler.install(
            records,
            prefix,
            cache_dir=Path(scratch),
            platform=rattler.Subdir(want.platform),
            execute_link_scripts=False,
            show_progress=False,
            alternative_target_prefix=rootfs.PREFIX if want.role == "root" else depot.trees / tree_key(entry),
        )
        try:
            _complete(installing)
        except Exception as error:
            raise Fault(f"{want.name} cannot be installed: {complaint(str(error))}") from error
    if want.role == "root":
        rootfs.assemble(prefix)
    else:
        for unused in ("conda-meta", "include", "share", "lib/node_modules/npm/docs"):
            shutil.rmtree(prefix / unused, ignore_errors=True)


def _fetch(want: Want, entry: Entry, depot: Depot) -> list[Path]:
    client = _client()
    missing = {p.id: p.size for p in entry.packages if not depot.path(p.download(want.role)).exists()}
    title = f"Fetching {want.name}" if missing else f"Checking {want.name}"
    with depot.task(title, sum(missing.values())) as advance, ThreadPoolExecutor(_PARALLEL) as pool:

        def one(package: Package) -> Path:
            def count(size: int) -> None:
                missing[package.id] = missing.get(package.id, 0) - size
                advance(size)

            download = partial(_download, client, package, count)
            file = depot.obtain(package.download(want.role), f"{package.id} of {want.name}", download)
            advance(missing.get(package.id, 0))  # It may have come from the mirror, or by another thread.
            return file

        return list(pool.map(one, entry.packages))


def _download(client: "Client", package: Package, advance: Advance, scratch: Path) -> Path:
    from rattler import Channel
    from rattler.package_streaming import download_to_writer

    with (scratch / "package").open("wb") as file:
        writer = SimpleNamespace(write=lambda data: advance(file.write(data)))
        try:
            _complete(download_to_writer(client, f"{Channel(CHANNEL).base_url}{package.file}", writer))
        except Exception as error:
            raise Fault(f"{package.id} cannot be fetched from {CHANNEL}: {complaint(str(error))}") from error
    return scratch / "package"


def _record(package: Package, file: Path, scratch: Path) -> "RepoDataRecord":
    import rattler

    subdir, name = str(package.file).split("/")
    (scratch / name).symlink_to(file)  # The installer tells the format by the name.
    record = rattler.PackageRecord(
        package.name,
        package.version,
        rattler.BuildString(name.removesuffix(".conda").removesuffix(".tar.bz2").rpartition("-")[2]),
        0,
        subdir,
        noarch=package.noarch,
        depends=list(package.needs),
        sha256=bytes.fromhex(digests.split(str(package.digest))[1]),
    )
    return rattler.RepoDataRecord(record, name, (scratch / name).as_uri(), scratch.as_uri())
