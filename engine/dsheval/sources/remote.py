"""The one file that a source names: a tarball, an archive or a data file."""

from functools import partial
from pathlib import Path
from urllib.parse import quote, urlsplit

from dsheval.errors import Fault
from dsheval.sources import digests, lockfile, progress, registry
from dsheval.sources.depot import Depot
from dsheval.sources.entry import Download, Package
from dsheval.sources.failures import Uninstallable
from dsheval.spec.source import Source

GITHUB_ARCHIVES = "https://codeload.github.com"
GITHUB_FILES = "https://raw.githubusercontent.com"


def title(source: Source) -> str:
    if source.url:
        address = urlsplit(source.url)
        return f"{address.hostname}{address.path}"
    return str(source.npm or source.github or source.path)


def download(source: Source, depot: Depot, scratch: Path, *, notice: str | None = None) -> Path:
    """Unchecked bytes. With a `notice` it is data, and the `folder` of a GitHub source names a file."""
    if source.npm:
        return registry.download(source.npm, depot, scratch)
    from dsheval.net.download import DownloadFailed
    from dsheval.net.download import download as fetch

    if notice:
        progress.say(f"About to download {title(source)}. {notice}")
    with depot.task(f"Fetching {title(source)}") as advance:
        try:
            fetch(_address(source, notice is not None), scratch / "download", depot.allow_origins, advance)
        except DownloadFailed as error:
            hint = (
                "" if error.missing else " Without a connection, put the file in the folder that DSHEVAL_MIRROR names."
            )
            failure = Uninstallable if error.missing else Fault
            raise failure(f"{title(source)} cannot be fetched: {error}.{hint}") from error
    return scratch / "download"


def _address(source: Source, is_data: bool) -> str:
    if source.url:
        return source.url
    repository, _, commit = str(source.github).partition("@")
    if is_data and source.folder:
        return f"{GITHUB_FILES}/{repository}/{commit}/{quote(source.folder)}"
    return f"{GITHUB_ARCHIVES}/{repository}/tar.gz/{commit}"


def download_of(source: Source, digest: str, notice: str | None) -> Download:
    package = Package(name="", version="", digest=digest, source=lockfile.label(source))
    return package.download("plugin" if notice is None else "data")


def first_fetch(source: Source, depot: Depot, *, notice: str | None = None) -> tuple[Path, str]:
    """The file of a source that is not locked yet, and its digest, checked against any that the spec states."""
    stated = digests.stated(source)
    fetch = partial(download, source, depot, notice=notice)
    if source.path:
        file, digest = source.path, digests.measure(source.path)
    elif stated:
        file, digest = depot.obtain(download_of(source, stated[0], notice), title(source), fetch), stated[0]
    else:
        with depot.scratch() as scratch:
            file = fetch(scratch)
            digest = digests.measure(file, "sha512-" if source.npm else "sha256:")
            file = depot.keep(file, download_of(source, digest, notice), title(source))
    digests.check(file, title(source), *stated)
    return file, digest
