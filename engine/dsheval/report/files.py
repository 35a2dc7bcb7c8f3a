"""Writing a report where the user asked for it."""

import sys
from pathlib import Path

from dsheval.atomic import replace
from dsheval.errors import BadInput, Place, Problem

_INPUTS = (".yaml", ".yml", ".lock", ".sqlite", ".sqlite-wal", ".sqlite-shm")


def write_out(path: Path | None, text: str, *, mode: int = 0o666) -> None:
    """Replace the file whole or not at all, and make its folder. No path, or `-`, is the standard output."""
    data = text.encode(errors="backslashreplace")
    if path is None or str(path) == "-":
        sys.stdout.buffer.write(data)
        return
    if path.resolve().suffix.lower() in _INPUTS:
        raise BadInput(Problem("this name is that of a spec, a lock or records; choose another", Place(path)))
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # a pipe or a device must not be replaced
        else:
            replace(path.resolve(), data, mode)
    except OSError as error:
        raise BadInput(Problem(f"cannot be written: {error.strerror}", Place(path))) from error
