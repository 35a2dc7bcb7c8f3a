"""What to run in a sandbox, and what came of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

GATEWAY_PORT = 18080
MIB = 1 << 20
GIB = 1 << 30


class SandboxError(Exception):
    """The sandbox itself cannot work. The message says what to install or do."""


@dataclass(frozen=True)
class Mount:
    """A host folder or file, seen inside at `target`. A writable one serves one sandbox at a time."""

    source: Path
    target: str
    writable: bool = False


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes."""

    memory: int = 4 * GIB
    processes: int = 1024  # Threads count too.
    disk: int = 4 * GIB  # All writable mounts together.
    output: int = 128 * MIB  # Each stream that leaves the sandbox.
    line: int = 32 * MIB
    tmp: int = 512 * MIB  # Each of /tmp and /dev/shm.
    exchanges: int = 128  # Handlers at once. As many again may wait; later requests are cut off.


@dataclass(frozen=True)
class Box:
    """What the command leaves running is killed when it exits, unless `keep_orphans` spares it until the box ends.

    `snapshots` is a read-only folder inside, where an earlier box's `save_snapshot` wrote. It halves the start.
    """

    root: Path
    command: tuple[str, ...]
    env: Mapping[str, str] = field(repr=False)
    mounts: tuple[Mount, ...]
    cwd: str
    limits: Limits = Limits()
    keep_orphans: bool = False
    snapshots: str = ""


@dataclass(frozen=True)
class Finished:
    """`stdout` is whole only if the command neither timed out nor overran a limit."""

    code: int
    stdout: bytes
    stderr: str
    timed_out: bool
    overrun: str | None
