"""Data files."""

from functools import partial
from pathlib import Path

from dsheval.errors import BadInput
from dsheval.sources import digests, lockfile, remote
from dsheval.sources.depot import Depot
from dsheval.sources.entry import Entry, Package
from dsheval.sources.wants import Want


def current(want: Want, locked: Entry | None) -> Entry | None:
    source = want.sources[0]
    if source.path:
        if not source.path.is_file():
            raise BadInput(f"The data of {want.name}, {source.path}, is not a file.")
        return _entry(want, digests.measure(source.path))
    stated = digests.stated(source)
    return locked or (_entry(want, stated[0]) if stated else None)


def resolve(want: Want, depot: Depot) -> Entry:
    return current(want, None) or _entry(want, remote.first_fetch(want.sources[0], depot, notice=want.notice)[1])


def _entry(want: Want, digest: str) -> Entry:
    version = digests.split(digest)[1][:12]
    label = "" if want.sources[0].path else lockfile.label(want.sources[0])
    package = Package(name="data", version=version, digest=digest, source=label)
    return Entry(role="data", name="data", version=version, packages=(package,))


def local(want: Want, entry: Entry, depot: Depot) -> Path | None:
    source, digest = want.sources[0], str(entry.packages[0].digest)
    if source.path:
        digests.check(source.path, f"The data of {want.name}", digest, *digests.stated(source))
    return source.path or depot.find(entry.downloads[0])


def get(want: Want, entry: Entry, depot: Depot) -> Path:
    source = want.sources[0]
    download = partial(remote.download, source, depot, notice=want.notice)
    file = source.path or depot.obtain(entry.downloads[0], f"the data of {want.name}", download)
    digests.check(file, f"The data of {want.name}", str(entry.packages[0].digest), *digests.stated(source))
    return file
