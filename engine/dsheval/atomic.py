"""Replacing a file so that readers see the old content or the new, never a part."""

import uuid
from pathlib import Path


def replace(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Makes the file's folder too. Safe for threads and processes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The draft keeps the name, so that a lock's is left out of a `path` source as the lock is.
    draft = path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex}")
    try:
        draft.touch(mode)
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
