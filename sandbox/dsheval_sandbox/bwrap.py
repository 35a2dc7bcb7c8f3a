"""The bubblewrap back end."""

import asyncio
import contextlib
import json
import os
import re
import resource
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from dsheval_sandbox import guardian, seccomp
from dsheval_sandbox.backends import counts_processes_apart
from dsheval_sandbox.box import MIB, Box, Limits, Mount, SandboxError
from dsheval_sandbox.mounts import NOBODY
from dsheval_sandbox.process import Process, in_thread, relay_command
from dsheval_sandbox.rootfs import HOSTNAME, LINKS, etc_files
from dsheval_sandbox.sandbox import Sandbox

_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--disable-userns", "--die-with-parent", "--new-session", "--as-pid-1", "--clearenv", "--cap-drop", "ALL"),
    *("--uid", str(NOBODY), "--gid", str(NOBODY), "--hostname", HOSTNAME, "--proc", "/proc", "--dev", "/dev"),
)
_OLDEST = (0, 8)
_PRIVATE_MEMORY = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+) kB", re.MULTILINE)


class Bubblewrap(Sandbox):
    name = "bwrap"

    def __init__(self, fetch: Callable[[], Path] | None = None) -> None:
        if sys.platform != "linux":
            raise SandboxError("Bubblewrap runs only on Linux. Install and start Docker.")
        found = shutil.which("bwrap")
        if found and _recent(found):
            self._program = Path(found).resolve()
        elif fetch:
            self._program = fetch().resolve()
        else:
            raise SandboxError("Bubblewrap 0.8 or newer is not installed. Install the package `bubblewrap`.")
        _try_namespaces(self._program)

    def _process(self, mounts: tuple[Mount, ...], box: Box) -> Process:
        return _Bubble(self._program, mounts, box)


def _recent(program: str) -> bool:
    version = subprocess.run([program, "--version"], capture_output=True, text=True, check=False).stdout
    return tuple(map(int, re.findall(r"\d+", version)[:2])) >= _OLDEST


def _try_namespaces(program: Path) -> None:
    launch, _ = _launcher(program, ())
    command = [*launch, "--ro-bind", "/", "/", *_ISOLATION, "/bin/sh", "-c", ":"]
    tried = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env={}, check=False)
    if tried.returncode:
        raise SandboxError(
            f"Bubblewrap cannot make a sandbox here ({tried.stderr.strip()}). It needs unprivileged user namespaces: "
            "set the sysctl user.max_user_namespaces above 0 and kernel.unprivileged_userns_clone to 1; on Ubuntu, "
            "give bwrap an AppArmor profile that allows `userns`. Or install and start Docker."
        )


def _launcher(program: Path, mounts: Sequence[Mount]) -> tuple[list[str], Sequence[Mount]]:
    """The command that starts bubblewrap as an ordinary user, and the mounts as that user finds them."""
    if os.geteuid() != 0:
        return [str(program)], mounts
    # A fetched build finds its libraries from its own place, so its whole prefix comes along.
    prefix = program.parent.parent if program.parent.name == "bin" else program.parent
    sources = [*(str(mount.source) for mount in mounts), str(prefix)]
    script = [sys.executable, "-I", "-S", str(Path(__file__).with_name("unroot.py")), str(NOBODY), str(len(sources))]
    staged = [replace(mount, source=Path(f"/tmp/{number}")) for number, mount in enumerate(mounts)]
    return [*script, *sources, f"/tmp/{len(mounts)}/{program.relative_to(prefix)}"], staged


def _layout(mounts: Sequence[Mount], limits: Limits, files: dict[str, int]) -> list[str]:
    options = []
    for path in ("/tmp", "/dev/shm"):
        options += ["--size", str(limits.tmp), "--tmpfs", path]
    for path, target in LINKS.items():
        options += ["--symlink", target, path]
    for path, descriptor in files.items():
        options += ["--file", str(descriptor), path]
    for mount in mounts:
        options += ["--bind" if mount.writable else "--ro-bind", str(mount.source), mount.target]
    return [*options, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]


def _ulimit(flag: str, kind: int, wanted: int, unit: int = 1) -> str:
    """A limit of the caller's own that is lower still cannot be raised."""
    hard = resource.getrlimit(kind)[1]
    return f"{flag} {(wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)) // unit}"


class _Bubble(Process):
    def __init__(self, program: Path, mounts: tuple[Mount, ...], box: Box) -> None:
        super().__init__()
        self._program, self._mounts, self._box = program, mounts, box
        self._held = contextlib.ExitStack()
        self._bwrap: subprocess.Popen[bytes] | None = None
        self._complaining: asyncio.Task[None] | None = None
        self._first = ""
        self._proc: Path | None = None

    async def start(self) -> asyncio.StreamWriter:
        try:
            with contextlib.ExitStack() as theirs:
                self._reader, writer, channel = await self._pair(theirs)
                errors, _, stderr = await self._pair(theirs)
                info, _, info_end = await self._pair(theirs)
                files = {path: _readable(data, theirs) for path, data in etc_files(NOBODY, NOBODY).items()}
                calls = _readable(seccomp.program(), theirs)
                self._bwrap = subprocess.Popen(
                    self._command(files, "--info-fd", str(info_end), "--seccomp", str(calls)),
                    stdin=channel,
                    stdout=channel,
                    stderr=stderr,
                    pass_fds=(info_end, calls, *files.values()),
                    env={},
                    start_new_session=True,
                )
        except OSError as error:
            raise SandboxError(f"Cannot start bubblewrap: {error}") from error
        self._complaining = asyncio.create_task(self._keep_complaints(errors))
        with contextlib.suppress(asyncio.IncompleteReadError):
            self._pid = json.loads(await info.readuntil(b"}"))["child-pid"]
            self._first = guardian.identity(self._pid)
            self._held.enter_context(guardian.guarding("process", self._first))
        return writer

    async def receive(self) -> bytes:
        try:
            return await self._reader.read(MIB)
        except ConnectionError:
            return b""

    async def stop(self) -> None:
        with self._held:
            guardian.kill(self._first)
            if self._bwrap and self._complaining:
                await in_thread(self._bwrap.wait)
                await self._complaining
            # The first process of a namespace ends after all the others. Bubblewrap waits for it, unless killed itself.
            while guardian.alive(self._first):
                await asyncio.sleep(0.005)

    def memory_use(self) -> int:
        total = 0
        with contextlib.suppress(OSError):
            if self._proc is None:
                descriptor = os.open(f"/proc/{self._pid}/root/proc", os.O_RDONLY)
                self._held.callback(os.close, descriptor)
                self._proc = Path(f"/proc/self/fd/{descriptor}")
            for process in self._proc.glob("[0-9]*"):
                with contextlib.suppress(OSError):
                    total += 1024 * sum(map(int, _PRIVATE_MEMORY.findall((process / "status").read_bytes())))
        return total

    def _command(self, files: dict[str, int], *options: str) -> list[str]:
        limits = self._box.limits
        launch, mounts = _launcher(self._program, self._mounts)
        ulimits = [_ulimit("-d", resource.RLIMIT_DATA, limits.memory, 1024)]
        if counts_processes_apart():
            ulimits.append(_ulimit("-u", resource.RLIMIT_NPROC, limits.processes))
        relay = relay_command(self._box, *ulimits)
        return [*launch, *_ISOLATION, *options, *_layout(mounts, limits, files), *relay]

    async def _pair(self, theirs: contextlib.ExitStack) -> tuple[asyncio.StreamReader, asyncio.StreamWriter, int]:
        near, far = socket.socketpair()
        theirs.enter_context(far)
        reader, writer = await asyncio.open_connection(sock=near, limit=MIB)
        self._held.callback(lambda: writer.transport.abort())
        return reader, writer, far.fileno()

    async def _keep_complaints(self, errors: asyncio.StreamReader) -> None:
        with contextlib.suppress(ConnectionError):
            while data := await errors.read(MIB):
                self.complaints.add(data)


def _readable(data: bytes, held: contextlib.ExitStack) -> int:
    """A descriptor that yields these few bytes."""
    descriptor, sink = os.pipe()
    held.callback(os.close, descriptor)
    os.write(sink, data)
    os.close(sink)
    return descriptor
