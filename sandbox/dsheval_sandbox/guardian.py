"""A small process that outlives this one just long enough to end the sandboxes that it left.

The relay exits when its channel closes, but the command beside it could stop it first, and a container that was
created but not started has no relay. Run as a script, this reads what to guard until its standard input ends.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

_CREATE_SECONDS = 10
_lock = threading.Lock()
_guardian: subprocess.Popen[bytes] | None = None


def identity(pid: int) -> str:
    """Names one living process and no later one with its number; empty if there is none."""
    try:
        if sys.platform != "linux":
            os.kill(pid, 0)
            return f"{pid}:"
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return ""
    return "" if fields[0] == b"Z" else f"{pid}:{int(fields[19])}"


def alive(name: str) -> bool:
    pid = name.partition(":")[0]
    return pid.isdecimal() and identity(int(pid)) == name


def kill(name: str) -> None:
    if alive(name):
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(name.partition(":")[0]), signal.SIGKILL)


@contextlib.contextmanager
def guarding(kind: str, *names: str) -> Iterator[None]:
    """Have a "process" or a "container" ended if this process dies in the block, or the block fails."""
    _tell(True, kind, *names)
    yield
    _tell(False, kind, *names)


def _tell(*message: object) -> None:
    global _guardian
    with _lock:
        if _guardian is None or _guardian.poll() is not None:
            _guardian = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                cwd="/",
                env={name: value for name, value in os.environ.items() if name in ("HOME", "PYTHONPATH")},
                start_new_session=True,
            )
        assert _guardian.stdin
        with contextlib.suppress(BrokenPipeError):
            _guardian.stdin.write(json.dumps(message).encode() + b"\n")


def _remove_containers(containers: set[tuple[str, ...]]) -> None:
    import docker

    # The engine may still be creating one, so "no such container" is not yet the last word.
    deadline = time.monotonic() + _CREATE_SECONDS
    while containers and time.monotonic() < deadline:
        for address, name in list(containers):
            with contextlib.suppress(docker.errors.DockerException, OSError):
                docker.APIClient(address).remove_container(name, force=True)
                containers.remove((address, name))
        time.sleep(0.1)


def _main() -> None:
    guarded: dict[str, set[tuple[str, ...]]] = {"process": set(), "container": set()}
    for line in sys.stdin:
        begins, kind, *names = json.loads(line)
        (guarded[kind].add if begins else guarded[kind].discard)(tuple(names))
    for (name,) in guarded["process"]:
        kill(name)
    if guarded["container"]:
        _remove_containers(guarded["container"])


if __name__ == "__main__":
    _main()
