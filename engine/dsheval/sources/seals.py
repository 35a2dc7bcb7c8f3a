"""The record of an installed tree, by which any later change to it is found."""

import json
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from dsheval.atomic import replace
from dsheval.digest import file_digest

Seal = dict[str, list[str]]  # path -> [what it holds, its status when that was last seen]
_TICK_NS = 50_000_000
_SECOND_NS = 1_000_000_000


def walk(tree: Path) -> Iterator[tuple[str, os.stat_result]]:
    folders = [""]
    while folders:
        folder = folders.pop()
        with os.scandir(f"{tree}/{folder}") as children:
            for child in children:
                status = child.stat(follow_symlinks=False)
                if stat.S_ISDIR(status.st_mode):
                    folders.append(f"{folder}{child.name}/")
                yield folder + child.name, status


def open_to_all(tree: Path) -> None:
    """The sandbox's user is not the cache's owner, whatever the umask was."""
    tree.chmod(0o755)
    for name, status in walk(tree):
        mode = 0o755 if stat.S_ISDIR(status.st_mode) or status.st_mode & stat.S_IXUSR else 0o644
        if not stat.S_ISLNK(status.st_mode) and stat.S_IMODE(status.st_mode) != mode:
            (tree / name).chmod(mode)


def survey(tree: Path, trusted: Seal) -> Seal:
    """Describe the tree, reading only the files whose status is not as `trusted` has it."""
    now = time.time_ns()
    seal = {}
    for name, status in walk(tree):
        stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        known = trusted.get(name)
        if known and known[1] == stamp:
            seal[name] = known
            continue
        # A second change within one tick of the file system's clock would leave the status as it is.
        tick = _TICK_NS if status.st_ctime_ns % _SECOND_NS else 2 * _SECOND_NS
        seal[name] = [_content(tree / name, status.st_mode), stamp if now - status.st_ctime_ns > tick else ""]
    return seal


def _content(path: Path, mode: int) -> str:
    if stat.S_ISLNK(mode):
        return f"link {path.readlink()}"
    if stat.S_ISREG(mode):
        return f"{'program' if mode & stat.S_IXUSR else 'file'} {file_digest(path)}"
    return "folder" if stat.S_ISDIR(mode) else "special"


def differences(sealed: Seal, found: Seal) -> list[str]:
    return sorted(
        [f"{name} is missing" for name in sealed.keys() - found.keys()]
        + [f"{name} was added" for name in found.keys() - sealed.keys()]
        + [f"{name} was changed" for name, seen in found.items() if name in sealed and sealed[name][:1] != seen[:1]]
    )


def file_of(tree: Path) -> Path:
    return tree.with_suffix(".seal")


def write(tree: Path, seal: Seal) -> None:
    replace(file_of(tree), json.dumps(seal).encode())


def damage(tree: Path, *, rehash: bool = False) -> list[str]:
    """How a sealed tree has changed. Without `rehash`, it also counts as used now."""
    try:
        sealed: Seal = json.loads(file_of(tree).read_bytes())
        found = survey(tree, {} if rehash else sealed)
    except (OSError, ValueError, LookupError, AttributeError) as error:
        return [f"it cannot be checked ({error})"]
    if changes := differences(sealed, found):
        return changes
    if not rehash:
        write(tree, found) if found != sealed else file_of(tree).touch()
    return []
