"""Host-side work on folders that a sandbox writes. Nothing here follows a link or minds depth or modes."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_BLOCK = 4096
_SET_ID = stat.S_ISUID | stat.S_ISGID


@dataclass(frozen=True, slots=True)
class Entry:
    """A name in an open folder; the descriptor is good until the walk moves on."""

    parent: int
    name: str
    status: os.stat_result

    def chmod(self, mode: int) -> None:
        if not hasattr(os, "O_PATH"):
            os.chmod(self.name, mode, dir_fd=self.parent, follow_symlinks=False)
            return
        # Linux has no lchmod, and a running sandbox could swap the name for a link.
        with opened(self.name, os.O_PATH | os.O_NOFOLLOW, self.parent) as pinned:
            if not stat.S_ISLNK(os.fstat(pinned).st_mode):
                Path(f"/proc/self/fd/{pinned}").chmod(mode)

    def chown(self, uid: int, gid: int) -> None:
        os.chown(self.name, uid, gid, dir_fd=self.parent, follow_symlinks=False)


@contextlib.contextmanager
def opened(name: str | Path, flags: int, parent: int | None = None) -> Iterator[int]:
    descriptor = os.open(name, flags, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def walk(path: Path) -> Iterator[Entry]:
    """Yield `path` and all below it, each folder after its contents, opening closed folders to their owner.

    It holds one descriptor however deep it goes. If a running sandbox moves a folder from under it, it ends early.
    """
    here = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
    names = [path.name]
    above: list[tuple[list[str], str, os.stat_result, os.stat_result]] = []
    try:
        while names or above:
            if not names:
                names, name, status, expected = above.pop()
                here = _move(here, "..")
                if not os.path.samestat(os.fstat(here), expected):
                    return
                yield Entry(here, name, status)
                continue
            name = names.pop()
            try:
                entry = Entry(here, name, os.lstat(name, dir_fd=here))
                if stat.S_ISDIR(entry.status.st_mode):
                    expected = os.fstat(here)
                    here = _enter(entry)
                    above.append((names, name, entry.status, expected))
                    names = os.listdir(here)  # noqa: PTH208
                    continue
            except (FileNotFoundError, NotADirectoryError):
                continue
            yield entry
    finally:
        os.close(here)


def _enter(folder: Entry) -> int:
    if folder.status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
        folder.chmod(stat.S_IMODE(folder.status.st_mode) | stat.S_IRWXU)
    return _move(folder.parent, folder.name)


def _move(here: int, name: str) -> int:
    there = os.open(name, FOLDER, dir_fd=here)
    os.close(here)
    return there


def remove_tree(path: Path) -> None:
    """Delete what a sandbox wrote, whatever modes or depth it left. A missing path is fine."""
    if not os.path.lexists(path):
        return
    for entry in walk(path):
        remove = os.rmdir if stat.S_ISDIR(entry.status.st_mode) else os.unlink
        remove(entry.name, dir_fd=entry.parent)


def exceeds(paths: Iterable[Path], limit: int) -> bool:
    """Whether more bytes than that are in use. A sandbox that moves folders meanwhile can make the count too low."""
    total = 0
    for path in paths:
        with contextlib.suppress(OSError):
            for entry in walk(path):
                total += _weight(entry.status)
                if total > limit:
                    return True
    return False


def reclaim(paths: Iterable[Path]) -> int:
    """Make all that an ended sandbox left readable and free of set-id bits, and return the bytes in use."""
    total = 0
    for path in filter(os.path.lexists, paths):
        for entry in walk(path):
            total += _weight(entry.status)
            mode = entry.status.st_mode
            if stat.S_ISREG(mode) and (mode & _SET_ID or not mode & stat.S_IRUSR):
                entry.chmod(stat.S_IMODE(mode) & ~_SET_ID | stat.S_IRUSR)
    return total


def _weight(status: os.stat_result) -> int:
    # A sparse file counts in full, as a copy of it would; an empty one still uses up an inode.
    size = max(status.st_size, status.st_blocks * 512)
    return max(size, _BLOCK)
