"""Checks a box's mounts and readies their folders, so that no link left in one can redirect another."""

import os
import stat
from dataclasses import replace
from pathlib import Path, PurePosixPath

from dsheval_sandbox.box import Box, Mount, SandboxError
from dsheval_sandbox.rootfs import HOSTS, LINKS, PREFIX
from dsheval_sandbox.trees import remove_tree, walk

NOBODY = 65534
_RESERVED = (*LINKS, "/proc", "/dev", "/sys")


def host_user() -> tuple[int, int]:
    """Who a sandbox's processes are on the host: the caller, unless that is root."""
    return (NOBODY, NOBODY) if os.geteuid() == 0 else (os.geteuid(), os.getegid())


def prepare(box: Box) -> tuple[Mount, ...]:
    """Return the root and the box's mounts with real source paths, outer ones first."""
    if not (box.root / "bin" / "node").exists():
        raise SandboxError(f"{box.root} is not a root file system: it has no bin/node. Remove it and fetch it again.")
    given = (Mount(box.root, PREFIX), Mount(box.root / HOSTS, "/etc/hosts"), *box.mounts)
    try:
        mounts = sorted((_checked(mount, given) for mount in given), key=lambda mount: mount.target.split("/"))
        for index, mount in enumerate(mounts):
            outer = [other for other in mounts[:index] if PurePosixPath(mount.target).is_relative_to(other.target)]
            if outer:
                _make_mount_point(outer[-1], mount)
        if os.geteuid() == 0:
            for mount in mounts:
                (_hand_over if mount.writable else _share)(mount.source)
    except OSError as error:
        raise SandboxError(f"Cannot prepare the sandbox's folders: {error}") from error
    return tuple(mounts)


def _checked(mount: Mount, everything: tuple[Mount, ...]) -> Mount:
    target = PurePosixPath(mount.target)
    if target.root != "/" or ".." in target.parts or not target.name or any(map(target.is_relative_to, _RESERVED)):
        raise SandboxError(f"Cannot mount at {mount.target!r}: use a full path outside {', '.join(_RESERVED)}.")
    source = mount.source.absolute()
    untrusted = [other.source.absolute() for other in everything if other.writable]
    for step in (source, *source.parents):
        if any(map(step.is_relative_to, untrusted)) and step.is_symlink():
            raise SandboxError(f"Cannot mount {source}: {step} is a link where a sandbox can write. Remove the link.")
    return replace(mount, source=source.resolve(strict=True), target=str(target))


def _make_mount_point(outer: Mount, inner: Mount) -> None:
    """Both back ends follow links on the way to a mount point, so whatever else stands there is replaced."""
    parts = PurePosixPath(inner.target).relative_to(outer.target).parts
    if not parts:
        raise SandboxError(f"Two mounts have the target {inner.target}. Give each its own.")
    path = outer.source
    for depth, part in enumerate(parts, 1):
        path /= part
        folder = depth < len(parts) or inner.source.is_dir()
        if not path.is_symlink() and (path.is_dir() if folder else path.is_file()):
            continue
        if not outer.writable:
            raise SandboxError(f"Cannot mount at {inner.target} inside a read-only mount. Create {path} first.")
        remove_tree(path)
        if folder:
            path.mkdir()
        else:
            path.touch(exist_ok=False)


def _hand_over(source: Path) -> None:
    for entry in walk(source):
        if entry.status.st_uid != NOBODY:
            entry.chown(NOBODY, NOBODY)


def _share(source: Path) -> None:
    """Let the sandbox's group read a tree that root made private, as mkdtemp or a strict umask does."""
    if _readable(source.stat()):
        return
    for entry in walk(source):
        if not stat.S_ISLNK(entry.status.st_mode) and not _readable(entry.status):
            mode = stat.S_IMODE(entry.status.st_mode)
            entry.chown(-1, NOBODY)
            entry.chmod(mode & ~stat.S_IRWXG | (mode & 0o500) >> 3)


def _readable(status: os.stat_result) -> bool:
    shift = 6 if status.st_uid == NOBODY else 3 if status.st_gid == NOBODY else 0
    needed = 0o5 if stat.S_ISDIR(status.st_mode) else 0o4
    return status.st_mode >> shift & needed == needed
