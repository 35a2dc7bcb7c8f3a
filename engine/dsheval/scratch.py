"""Short-lived folders in the cache, where a Docker engine can mount them. A killed process's are swept by the next."""

import atexit
import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from dsheval.paths import cache_dir
from dsheval_sandbox import remove_tree


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(dir=_own_folder(cache_dir())))
    try:
        yield folder
    finally:
        remove_tree(folder)


@cache
def _own_folder(cache_folder: Path) -> Path:
    parent = cache_folder / "scratch"
    parent.mkdir(parents=True, exist_ok=True)
    with locked(parent, fcntl.LOCK_EX):
        for other in parent.iterdir():
            with suppress(OSError), locked(other, fcntl.LOCK_EX | fcntl.LOCK_NB):
                remove_tree(other)
        folder = Path(tempfile.mkdtemp(dir=parent))
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)  # held until this process ends
    atexit.register(remove_tree, folder)
    return folder


@contextmanager
def locked(folder: Path, mode: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)
