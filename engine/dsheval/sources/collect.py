"""Frees cache space. Whatever is removed is fetched or built again when it is next needed."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dsheval.sources import digests, seals
from dsheval.sources.depot import Depot
from dsheval_sandbox import remove_tree

DAY = 86_400


class Garbage(NamedTuple):
    path: Path
    reason: str
    size: int


def find(depot: Depot, days: float) -> list[Garbage]:
    """What is damaged, was left by an interrupted run, or has not been used for `days`."""
    return [Garbage(path, reason, size_of(path)) for path, reason in _candidates(depot, time.time() - days * DAY)]


def _candidates(depot: Depot, cutoff: float) -> Iterator[tuple[Path, str]]:
    for tree in filter(Path.is_dir, depot.trees.glob("*")):
        if not seals.file_of(tree).exists():
            yield tree, "left over"
        elif seals.file_of(tree).stat().st_mtime <= cutoff:
            yield tree, "unused"
        elif seals.damage(tree, rehash=True):
            yield tree, "damaged"
    for file in depot.downloads.glob("sha*-*"):
        algorithm, value, *_ = file.name.split("-")
        if file.stat().st_mtime <= cutoff:
            yield file, "unused"
        elif not file.is_file() or digests.hex_of(file, algorithm) != value:
            yield file, "damaged"
    if (indexes := depot.folder / "indexes").is_dir() and indexes.stat().st_mtime <= cutoff:
        yield indexes, "unused"


def remove(depot: Depot, found: list[Garbage]) -> None:
    with depot.scratch():  # Taking one sweeps those of killed processes.
        for garbage in found:
            _remove(depot, garbage)


def _remove(depot: Depot, garbage: Garbage) -> None:
    with depot.turn(garbage.path.name):
        if garbage.path.parent == depot.trees:
            if garbage.reason == "left over" and seals.file_of(garbage.path).exists():
                return  # It was just being installed.
            seals.file_of(garbage.path).unlink(missing_ok=True)
        remove_tree(garbage.path)


def size_of(path: Path) -> int:
    try:
        return sum(status.st_size for _, status in seals.walk(path)) if path.is_dir() else path.stat().st_size
    except OSError:
        return 0
