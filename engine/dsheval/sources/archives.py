"""Reads tar and zip archives within limits. No link, device or mode but `executable` ever reaches the disk."""

import hashlib
import lzma
import posixpath
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from dsheval.digest import digest_of
from dsheval.sources.failures import Uninstallable

MAX_BYTES = 1 << 30
MAX_ENTRIES = 100_000
MAX_PATH = 1024
MAX_NAME = 255
_MAX_HEADER = 1 << 20


class File(NamedTuple):
    data: bytes
    executable: bool = False


Files = dict[str, File]


class _Member(NamedTuple):
    name: str
    mode: int
    size: int
    open: Callable[[], IO[bytes] | None]
    target: str = ""  # of a link, from the archive's top


class BoundedHeader(tarfile.TarInfo):
    """tarfile reads an extended header whole, whatever size it claims."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if not self.isreg() and self.size > _MAX_HEADER:
            raise Uninstallable("it has an oversized header")
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


def read(archive: IO[bytes], what: str, folder: str = "") -> Files:
    """The files below `folder`, after dropping a top folder that holds everything. Links are left out, as by npm."""
    try:
        files, links = _collect(_zip_members(archive) if _is_zip(archive) else _tar_members(archive))
        tops = {name.partition("/")[0] for name in files}
        top = tops.pop() if len(tops) == 1 and tops.isdisjoint(files) else ""
        inner = _safe(folder)
        base = _safe(
            inner
            if inner.partition("/")[0] == top and not below(files, f"{top}/{inner}")
            else f"{top}/{inner}".strip("/")
        )
        for name, target in links.items():
            if _inside(name, base) and not _inside(target, top):
                raise Uninstallable(f"its link {name!r} leads out of it")
    except (
        Uninstallable,
        tarfile.TarError,
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        OSError,
        ValueError,
        RuntimeError,
    ) as error:
        reason = "it is no tar or zip archive" if "could not be opened" in str(error) else error
        raise Uninstallable(f"{what} cannot be unpacked: {reason}.") from error
    return below(files, base)


def below(files: Files, folder: str) -> Files:
    return {name[len(folder) :].lstrip("/"): file for name, file in files.items() if _inside(name, folder)}


def _inside(path: str, folder: str) -> bool:
    return path.startswith(f"{folder}/") or path == folder if folder else path.split("/")[0] not in ("", "..")


def _is_zip(archive: IO[bytes]) -> bool:
    magic = archive.read(4)
    archive.seek(0)
    return magic == b"PK\x03\x04"


def _tar_members(archive: IO[bytes]) -> Iterator[_Member]:
    with tarfile.open(fileobj=archive, tarinfo=BoundedHeader) as tar:
        for info in tar:
            kind = stat.S_IFREG if info.isreg() else stat.S_IFDIR if info.isdir() else stat.S_IFCHR
            target = ""
            if info.issym() or info.islnk():
                kind = stat.S_IFLNK
                target = _target(info.name if info.issym() else "", info.linkname)
            yield _Member(info.name, kind | info.mode & 0o777, info.size, partial(tar.extractfile, info), target)


def _zip_members(archive: IO[bytes]) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as zipped:
        for info in zipped.infolist():
            mode = info.external_attr >> 16
            mode |= 0 if stat.S_IFMT(mode) else stat.S_IFDIR if info.filename.endswith("/") else stat.S_IFREG
            target = ""
            if stat.S_ISLNK(mode):
                with zipped.open(info) as link:
                    target = _target(info.filename, link.read(MAX_PATH).decode(errors="replace"))
            yield _Member(info.filename, mode, info.file_size, partial(zipped.open, info), target)


def _target(link: str, text: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), text))


def _bounded(members: Iterable[_Member]) -> Iterator[_Member]:
    """Each limit is checked before the member's bytes are read."""
    total = 0
    for count, member in enumerate(members, 1):
        total += abs(member.size)
        if count > MAX_ENTRIES:
            raise Uninstallable(f"it has more than {MAX_ENTRIES:,} entries")
        if total > MAX_BYTES:
            raise Uninstallable(f"it unpacks to more than {MAX_BYTES >> 20:,} MiB")
        if stat.S_IFMT(member.mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK):
            raise Uninstallable(f"{member.name[:100]!r} is a device or a pipe")
        yield member._replace(name=_safe(member.name))


def _collect(members: Iterable[_Member]) -> tuple[Files, dict[str, str]]:
    files: Files = {}
    links = {}
    for member in _bounded(members):
        if stat.S_ISLNK(member.mode):
            links[member.name] = member.target
        elif stat.S_ISREG(member.mode) and (stream := member.open()):
            file = File(stream.read(member.size), bool(member.mode & stat.S_IXUSR))
            if files.setdefault(member.name, file).data != file.data:
                raise Uninstallable(f"it holds two different files named {member.name!r}")
    folders = {""}
    for name in files:
        while (name := name.rpartition("/")[0]) not in folders:
            folders.add(name)
    if clash := folders & files.keys():
        raise Uninstallable(f"{min(clash)!r} is both a file and a folder")
    return files, links


def _safe(name: str) -> str:
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    if name.startswith(("/", "\\")) or ".." in parts or "\0" in name:
        raise Uninstallable(f"the path {name[:100]!r} leads out of it")
    sizes = [len(part.encode(errors="surrogateescape")) for part in parts]
    if sum(sizes) + len(sizes) > MAX_PATH or max(sizes, default=0) > MAX_NAME:
        raise Uninstallable(f"the path {name[:100]!r} is too long")
    return "/".join(parts)


def size_of(files: Files) -> int:
    """On a disk, where even an empty file takes a block."""
    return sum(max(len(file.data), 4096) for file in files.values())


def tree_digest(files: Files) -> str:
    """Names and contents only: the executable bit does not survive every checkout or archive format."""
    return "sha256:" + digest_of(sorted((name, hashlib.sha256(file.data).hexdigest()) for name, file in files.items()))


def write(files: Files, folder: Path) -> None:
    for parent in {name.rpartition("/")[0] for name in files}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for name, file in files.items():
        (folder / name).write_bytes(file.data)
        if file.executable:
            (folder / name).chmod(0o755)


def extract_zip(archive: Path, prefix: str, folder: Path) -> None:
    """Streams the plain files below `prefix`, for an archive too large to hold in memory."""
    folder.mkdir()
    with archive.open("rb") as stream:
        for member in _bounded(_zip_members(stream)):
            if stat.S_ISREG(member.mode) and member.name.startswith(prefix) and (content := member.open()):
                file = folder / member.name.removeprefix(prefix)
                file.parent.mkdir(parents=True, exist_ok=True)
                with content, file.open("wb") as copy:
                    shutil.copyfileobj(content, copy, 1 << 20)
                file.chmod(0o755 if member.mode & stat.S_IXUSR else 0o644)
