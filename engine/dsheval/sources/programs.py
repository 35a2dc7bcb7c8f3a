"""Runs the package managers, which are the only programs that sources start outside a sandbox."""

import re
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dsheval.errors import Fault
from dsheval.text import one_line

SECONDS = 1800


class Done(NamedTuple):
    code: int
    stdout: str
    stderr: str


def run(
    name: str,
    command: Sequence[str | Path],
    folder: Path | None = None,
    env: Mapping[str, str] | None = None,
    on_line: Callable[[str], None] = lambda _line: None,
) -> Done:
    with tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
            )
        except OSError as error:
            raise Fault(f"{name} cannot be started: {error}") from error
        deadline = threading.Timer(SECONDS, process.kill)
        deadline.daemon = True
        deadline.start()
        lines = []
        with process:
            for line in process.stdout or ():
                lines.append(line.decode(errors="replace"))
                on_line(lines[-1])
        if deadline.finished.is_set():
            raise Fault(f"{name} did not finish in {SECONDS // 60} minutes.")
        deadline.cancel()
        errors.seek(0)
        return Done(process.returncode, "".join(lines), errors.read().decode(errors="replace"))


def complaint(output: str) -> str:
    """A client's last words, fit for records: a registry's address may hold a password."""
    lines = [line for line in output.splitlines() if line.strip() and "complete log" not in line]
    return one_line(re.sub(r"//[^/\s]*@", "//", " ".join(lines[-8:])), 700)
