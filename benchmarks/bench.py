"""Running and timing commands."""

import json
import os
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

DSHEVAL = Path(sysconfig.get_path("scripts"), "dsheval")
# A child's peak memory starts at its parent's, so the parent must be small.
_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as file:
    print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Unequal(Exception):
    """Two legs did not do the same work, so their times cannot be compared."""


@dataclass(frozen=True)
class Timed:
    seconds: float
    cpu: float
    megabytes: float  # the peak of its largest process
    stdout: str = ""


@dataclass(frozen=True)
class Bench:
    folder: Path
    peers: Path
    quick: bool
    full: bool

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def time(self, command: Sequence[object], environment: Mapping[str, str]) -> Timed:
        usage, words = self.folder / "usage", [str(word) for word in command]
        ran = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _LAUNCHER, usage, *words],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if ran.returncode:
            raise RuntimeError(f"{' '.join(words)} exited with {ran.returncode}\n{(ran.stdout + ran.stderr)[-2000:]}")
        seconds, cpu, megabytes = map(float, usage.read_text().split())
        return Timed(seconds, cpu, megabytes, ran.stdout)

    def dsheval(self, *arguments: object) -> Timed:
        plain = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        return self.time([DSHEVAL, *arguments], plain | {"DSHEVAL_EXECUTE": "1"})

    def apply(self, spec: object, records: str, *options: object) -> Timed:
        return self.dsheval("apply", spec, "--records", records, "--yes", *options)

    def rows(self, spec: object, records: str) -> list[dict[str, Any]]:
        lines = self.dsheval("results", spec, "--records", records, "--json").stdout.split("\n")
        return [json.loads(line) for line in lines if line]

    def require_idle(self, spec: object, records: str) -> None:
        same("steps of an idle apply", json.loads(self.apply(spec, records, "--json").stdout)["steps"]["ran"], 0)


def interleaved(legs: Mapping[str, Callable[[], Timed]], rounds: int) -> dict[str, Timed]:
    """The legs take turns. Returns the medians of each."""
    taken = [{name: leg() for name, leg in legs.items()} for _ in range(rounds)]
    return {
        name: Timed(*(median(getattr(turn[name], key) for turn in taken) for key in ("seconds", "cpu", "megabytes")))
        for name in legs
    }


def same(what: str, found: object, expected: object) -> None:
    if found == expected:
        return
    if isinstance(found, dict) and isinstance(expected, dict):
        key = next(key for key in (*found, *expected) if found.get(key) != expected.get(key))
        what, found, expected = f"{what}, {key}", found.get(key), expected.get(key)
    raise Unequal(f"{what}: {found!r}, where {expected!r} was expected")


def tell(news: str) -> None:
    print(time.strftime("%X"), news, file=sys.stderr)
