"""Choosing a back end, and saying what each cannot do."""

import platform
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from dsheval_sandbox.box import SandboxError

if TYPE_CHECKING:
    from dsheval_sandbox.sandbox import Sandbox

_DISK = (
    "The disk limit is exact for one file. The total is counted about twice a second, so a sandbox can pass it "
    "briefly, and files that are deleted but still open are not counted."
)
_MEMORY = (
    "Under bubblewrap the memory limit is exact for one process's private memory. The total is sampled twice a "
    "second, so a sandbox can pass it briefly, and memory that no process maps is not counted."
)
_PROCESSES = "Under bubblewrap the number of processes is not limited, because this Linux is older than 5.14."
_UNENFORCED = {"docker": (_DISK,), "bwrap": (_DISK, _MEMORY)}


def choose(name: str | None, fetch_bwrap: Callable[[], Path] | None = None) -> "Sandbox":
    """The named back end; with no name, Docker where an engine answers and bubblewrap otherwise."""
    if name is None:
        try:
            return choose("docker")
        except SandboxError as no_docker:
            try:
                return choose("bwrap", fetch_bwrap)
            except SandboxError as no_bwrap:
                raise SandboxError(f"No sandbox is usable; either will do.\n{no_docker}\n{no_bwrap}") from no_bwrap
    if _known(name) == "docker":
        from dsheval_sandbox.container import Docker

        return Docker()
    from dsheval_sandbox.bwrap import Bubblewrap

    return Bubblewrap(fetch_bwrap)


def probe(name: str) -> str | None:
    """Why the back end is unusable, or None if it works."""
    try:
        choose(name)
    except SandboxError as error:
        return str(error)
    return None


def unenforced(name: str | None) -> tuple[str, ...]:
    """The limits that the back end cannot hold exactly; with no name, those of either. Starts nothing."""
    name = _known(name or "bwrap")
    return _UNENFORCED[name] + ((_PROCESSES,) if name == "bwrap" and not counts_processes_apart() else ())


def counts_processes_apart() -> bool:
    """Whether a process limit counts one user namespace. Older kernels count all that the user runs anywhere."""
    return tuple(map(int, re.findall(r"\d+", platform.release())[:2])) >= (5, 14)


def _known(name: str) -> str:
    if name not in _UNENFORCED:
        raise SandboxError(f"There is no sandbox named {name!r}. Use {' or '.join(_UNENFORCED)}.")
    return name
