"""`dsheval doctor`."""

import os
import platform
import shutil
import sys
from typing import NamedTuple

import click

from dsheval.cli import options
from dsheval.cli.output import emit
from dsheval.errors import Exit
from dsheval.text import printable

NEEDED_SPACE = 2 << 30


class Finding(NamedTuple):
    name: str
    ok: bool
    detail: str
    notes: tuple[str, ...] = ()


@click.command()
@options.sandbox_option
@options.json_option
def command(sandbox: str | None, as_json: bool) -> None:
    """Say what this machine lacks. Exits 1 if it cannot run DSH. It downloads nothing."""
    sandboxes = [_sandbox(name) for name in ([sandbox] if sandbox else ["docker", "bwrap"])]
    machine = [_system(), _cache()]
    ready = any(finding.ok for finding in sandboxes) and all(finding.ok for finding in machine)
    if as_json:
        emit({"ready": ready, "checks": [finding._asdict() for finding in (*machine, *sandboxes)]})
    else:
        for finding in (*machine, *sandboxes):
            click.echo(printable(f"{'ok  ' if finding.ok else 'no  '}{finding.name}: {finding.detail}"))
            for note in finding.notes:
                click.echo(f"      {note}")
        click.echo("Ready." if ready else "Not ready: only chat benchmarks and `watch` can run here.")
    sys.exit(Exit.DONE if ready else Exit.FAILED)


def _system() -> Finding:
    from dsheval.run.job import cores

    tested = (sys.platform, platform.machine()) == ("linux", "x86_64")
    detail = f"{platform.system()} {platform.machine()}, {cores()} cores, Python {platform.python_version()}"
    return Finding("system", True, detail, () if tested else ("Only Linux and WSL on x86-64 are tested.",))


def _cache() -> Finding:
    from dsheval.paths import cache_dir

    folder = cache_dir()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    free = shutil.disk_usage(nearest).free
    if not os.access(nearest, os.W_OK):
        return Finding("cache", False, f"{folder} cannot be written; set DSHEVAL_CACHE to a folder of yours")
    advice = "" if free >= NEEDED_SPACE else "; 2 GiB are needed, so run `dsheval gc` or set DSHEVAL_CACHE"
    return Finding("cache", not advice, f"{folder}, {free / (1 << 30):.0f} GiB free{advice}")


def _sandbox(name: str) -> Finding:
    from dsheval_sandbox import probe, unenforced

    reason = probe(name)
    if reason and name == "bwrap" and sys.platform == "linux" and not shutil.which("bwrap"):
        detail = "not installed; `apply` fetches a locked build, which needs unprivileged user namespaces"
        return Finding(name, True, detail, unenforced(name))
    return Finding(name, reason is None, reason or "works", () if reason else unenforced(name))
