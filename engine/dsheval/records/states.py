"""Saved homes and workspaces, kept as archives by digest. Their content is untrusted."""

import os
import stat
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from dsheval.digest import file_digest
from dsheval.errors import Fault

MAX_ENTRIES = 100_000
MAX_BYTES = 1 << 30
MAX_PATH = 1024


class TooBig(Exception):
    """A sandbox left more behind than can be saved."""


class States:
    """A state's paths begin with `home/` or `ws/NAME/`, as they do inside the sandbox."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, digest: str) -> Path:
        return self.folder / f"{digest}.tar"

    def save(self, tree: Path) -> str:
        """Archive folders, regular files and links. No link is followed, so nothing outside the tree is read."""

        def write(part: IO[bytes]) -> None:
            with tarfile.open(fileobj=part, mode="w") as archive:
                for name, _ in walk(tree):
                    archive.add(tree / name, name, recursive=False)

        return self._keep(write)

    def receive(self, digest: str, archive: bytes) -> None:
        """Take in a state from another machine."""
        if self._keep(lambda part: part.write(archive)) != digest:
            raise Fault("a saved home did not arrive whole")

    def restore(self, digest: str, tree: Path) -> None:
        path = self.path(digest)
        if not path.exists() or file_digest(path) != digest:
            raise Fault(f"the saved home {path} is missing or was changed; measure again with --new-batch")
        with tarfile.open(path) as archive:
            archive.extractall(tree, filter=_as_the_user)

    def files(self, digest: str, largest: int = 64 << 20) -> Iterator[tuple[str, bytes | None]]:
        """Each regular file with its bytes, or None if it is larger than `largest`. Links are left out."""
        with tarfile.open(self.path(digest)) as archive:
            for member in archive:
                if member.isreg():
                    file = archive.extractfile(member)
                    yield member.name, file.read() if file and member.size <= largest else None

    def _keep(self, write: Callable[[IO[bytes]], object]) -> str:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=self.folder, suffix=".part")
        try:
            with os.fdopen(descriptor, "wb") as part:
                write(part)
                part.flush()
                os.fsync(descriptor)
            digest = file_digest(Path(name))
            Path(name).replace(self.path(digest))
            _flush_names(self.folder)
        finally:
            Path(name).unlink(missing_ok=True)
        return digest


def _flush_names(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def walk(tree: Path) -> Iterator[tuple[str, os.stat_result]]:
    """The folders, regular files and links below a tree, parents first."""
    folders, entries, size = [""], 0, 0
    while folders:
        folder = folders.pop()
        for entry in sorted(os.scandir(tree / folder), key=lambda found: found.name):
            name, status = folder + entry.name, entry.stat(follow_symlinks=False)
            entries, size = entries + 1, size + status.st_size
            if entries > MAX_ENTRIES or size > MAX_BYTES or len(os.fsencode(name)) > MAX_PATH:
                raise TooBig(
                    f"it left over {MAX_ENTRIES:,} files, {MAX_BYTES >> 20} MiB or a path over {MAX_PATH} long"
                )
            if stat.S_ISDIR(status.st_mode):
                folders.append(name + "/")
            elif not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
                continue
            yield name, status


def _as_the_user(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo:
    # The stock filters drop the owner's write bit or refuse absolute links, and either would change the plugin's state.
    tarfile.tar_filter(member, destination)
    member.uid, member.gid, member.uname, member.gname = os.getuid(), os.getgid(), "", ""
    member.mode &= 0o777
    return member
