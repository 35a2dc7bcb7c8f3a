"""Applies unified diffs to files in memory: exactly, but wherever a hunk has moved to."""

import posixpath
from pathlib import Path
from typing import TYPE_CHECKING

from dsheval.sources.archives import File, Files
from dsheval.sources.failures import Uninstallable

if TYPE_CHECKING:
    from unidiff.patch import Hunk, PatchedFile

_NOTHING = "/dev/null"
_BYTES = "latin-1"  # One character a byte, so that no encoding matters.


def apply(files: Files, diff: Path) -> Files:
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    try:
        changes = PatchSet(diff.read_bytes().removeprefix(b"\xef\xbb\xbf").decode(_BYTES))
        if not changes:
            raise ValueError("it is no unified diff")
        files = dict(files)
        for change in changes:
            _change(files, change)
    except (OSError, UnidiffParseError, ValueError) as error:
        raise Uninstallable(f"The diff {diff.name} does not apply: {error}.") from error
    return files


def _path(header: str) -> str:
    name = header.strip('\r"').encode(_BYTES).decode()
    name = posixpath.normpath(name[2:] if name.startswith(("a/", "b/")) else name)
    if name != _NOTHING and (name.split("/")[0] in ("", ".", "..") or "\0" in name):
        raise ValueError(f"{name} lies outside the package")
    return name


def _change(files: Files, change: "PatchedFile") -> None:
    old, new = _path(change.source_file), _path(change.target_file)
    if change.is_binary_file:
        raise ValueError(f"it changes the binary file {new}")
    if old not in files and new in files and old != _NOTHING:  # diff -u index.js.orig index.js
        old = new
    if old != _NOTHING and old not in files and not change.is_added_file:
        raise ValueError(f"the package has no {old}")
    if old != new and new in files:
        raise ValueError(f"the package already has {new}")
    before = files.pop(old, File(b""))
    lines = before.data.splitlines(keepends=True)
    for hunk in reversed(change):
        _splice(lines, hunk, old)
    if new != _NOTHING:
        files[new] = before._replace(data=b"".join(lines))


def _splice(lines: list[bytes], hunk: "Hunk", name: str) -> None:
    """Line ends are the file's own, whichever the diff was saved with."""
    ending = b"\r\n" if lines and lines[0].endswith(b"\r\n") else b"\n"
    rows: list[tuple[str, bytes, bytes]] = []
    for line in hunk:
        if line.line_type == "\\":
            rows[-1] = (*rows[-1][:2], b"")
        elif line.line_type:
            rows.append((line.line_type, line.value.encode(_BYTES).rstrip(b"\r\n"), ending))
    old = [text for sign, text, _ in rows if sign != "+"]
    bare = [line.rstrip(b"\r\n") for line in lines]
    stated = hunk.source_start - 1 if old else hunk.source_start
    places = sorted(range(len(bare) - len(old) + 1), key=lambda at: abs(at - stated))
    at = next((at for at in places if bare[at : at + len(old)] == old), None)
    if at is None:
        raise ValueError(f"{name} does not hold the lines that it expects at line {hunk.source_start}")
    lines[at : at + len(old)] = [text + end for sign, text, end in rows if sign != "-"]
