"""What a back end supplies: one isolated process tree with the relay on its standard streams."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

from dsheval_sandbox.box import Box
from dsheval_sandbox.rootfs import PREFIX

T = TypeVar("T")

RELAY_ENDED = "The relay ended."
_NODE = f"{PREFIX}/bin/node --disable-sigusr1 --v8-pool-size=1"  # SIGUSR1 would open Node's debugger.
_SNAPSHOT_UNFIT = 14  # Node's exit code
_RUN_ARGUMENT = (
    "require('node:v8').startupSnapshot.setDeserializeMainFunction("
    "() => new Function('require', process.argv.at(-1))(process.getBuiltinModule))"
)
_KEPT = 32 * 1024
# Not the loop's own pool: ending a sandbox must not queue behind its user's blocking work.
_THREADS = ThreadPoolExecutor(64, "sandbox")


class Excerpt:
    """The head and the tail of a text of any length."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0

    def add(self, data: bytes) -> None:
        self._kept += data
        excess = max(0, len(self._kept) - 2 * _KEPT)
        del self._kept[_KEPT : _KEPT + excess]
        self._dropped += excess

    def __str__(self) -> str:
        mark = f"\n[{self._dropped} bytes cut]\n".encode() if self._dropped else b""
        return (self._kept[:_KEPT] + mark + self._kept[_KEPT:]).decode(errors="replace")


class Process(ABC):
    def __init__(self) -> None:
        self.complaints = Excerpt()
        self.out_of_memory = False

    @abstractmethod
    async def start(self) -> asyncio.StreamWriter:
        """Start, and return the relay's standard input."""

    @abstractmethod
    async def receive(self) -> bytes:
        """The next bytes of the relay's standard output, or b"" at its end. Its errors go to `complaints`."""

    @abstractmethod
    async def stop(self) -> None:
        """Kill everything and return once it is dead, also after a start that failed half way."""

    def memory_use(self) -> int:
        """Bytes in use, where the kernel does not hold the sandbox to its limit."""
        return 0


@cache
def _relay() -> str:
    return Path(__file__).with_name("relay.js").read_text(encoding="utf-8")


def relay_command(box: Box, *ulimits: str) -> list[str]:
    """Bash stays as process 1 because Node would not reap orphans."""
    settings = " ".join((f"-c 0 -f {-(-box.limits.disk // 1024)}", *ulimits))
    quick = f'[ -f "$2" ] && {{ {_NODE} --snapshot-blob "$2" "$1"; [ $? != {_SNAPSHOT_UNFIT} ]; }}'
    script = f'umask 022; ulimit {settings} && {{ {quick} || {_NODE} -e "$1"; }}; echo {RELAY_ENDED} >&2'
    snapshot = box.snapshots and _snapshot(box.snapshots, box.root)
    return [f"{PREFIX}/bin/bash", "--norc", "-c", script, "init", _relay(), snapshot]


def snapshot_command(folder: str, root: Path) -> tuple[str, ...]:
    """conda-forge's Node has no start-up snapshot of its own, and compiles its built-in modules at every start."""
    script = f'echo "$1" >/tmp/snapshot.js && {_NODE} --snapshot-blob "$2" --build-snapshot /tmp/snapshot.js'
    return ("bash", "--norc", "-c", script, "snapshot", _RUN_ARGUMENT, _snapshot(folder, root))


def _snapshot(folder: str, root: Path) -> str:
    """It fits only the Node that made it."""
    return f"{folder}/{root.name}.snapshot"


async def in_thread(work: Callable[..., T], *arguments: object) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work, *arguments)


async def within(seconds: float, *work: Awaitable[object]) -> bool:
    """Do the work side by side, and say whether all of it ended in time. The rest is cancelled."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        _, late = await asyncio.wait(tasks, timeout=seconds)
    finally:
        for task in tasks:
            task.cancel()
        results = await asyncio.gather(*tasks, return_exceptions=True)
    for result in results:
        if isinstance(result, Exception):
            raise result
    return not late


async def uninterrupted(work: Awaitable[T]) -> T:
    """Finish the work however often the caller is cancelled, and only then let the cancellation through."""
    task = asyncio.ensure_future(work)
    cancelled = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        if not task.cancelled():
            task.exception()
        raise cancelled
    return task.result()
