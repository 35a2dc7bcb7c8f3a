"""Rehashes the cache against the lock. Nothing is repaired, so that what is found can be looked at."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from dsheval.sources import digests, given, seals
from dsheval.sources.archives import Files
from dsheval.sources.cache import Cache
from dsheval.sources.entry import Entry, Package

_LISTED = 5
MEND = "`dsheval gc` removes damaged files from the cache."


def damaged_downloads(entry: Entry, cache: Cache) -> Iterator[str]:
    for package in filter(lambda package: package.digest, entry.packages):
        for download in filter(None, (package.download(entry.role), given.regenerated(package, cache))):
            if (file := cache.path(download)).exists():
                found = digests.measure(file, download.digest) if file.is_file() else "no file"
                if found != download.digest:
                    yield f"the cached download of {package.id} is {found}, not {download.digest}. {MEND}"


def damaged_tree(entry: Entry, cache: Cache) -> Iterator[str]:
    yield from _damaged(cache.tree_of(entry), "the installed tree")
    if entry.role == "host":
        for kit in filter(Path.is_dir, sorted(cache.trees.glob("kit-*"))):
            # Kits are many and in no lock, so only the files whose status has changed are read again.
            yield from _damaged(kit, "a start-up kit of DSH", rehash=False)


def _damaged(tree: Path, what: str, *, rehash: bool = True) -> Iterator[str]:
    if seals.file_of(tree).exists() and (changes := seals.damage(tree, rehash=rehash)):
        more = f", and {len(changes) - _LISTED} more" if len(changes) > _LISTED else ""
        yield f"in {what} ({tree}), {', '.join(changes[:_LISTED])}{more}. {MEND}"


def unlike_its_download(package: Package, files: Files, tree: Path) -> Iterator[str]:
    """Holds even if a tree's seal was rewritten along with it."""
    for location in package.places:
        for name, file in files.items():
            path = tree / "node_modules" / location / name
            if not path.is_file() or digests.hex_of(path, "sha256") != hashlib.sha256(file.data).hexdigest():
                yield f"the installed {path} differs from the locked {package.id}. `dsheval gc --all` removes it."
                return
