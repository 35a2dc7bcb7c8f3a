"""Build scripts: only those allowed by name, offline, in the sandbox."""

import os
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import TYPE_CHECKING

from dsheval.errors import Fault
from dsheval.sources import conda, programs, seals
from dsheval.sources.depot import Depot
from dsheval.sources.entry import Entry, Package
from dsheval.sources.failures import Uninstallable
from dsheval.sources.wants import Want
from dsheval.text import one_line
from dsheval_sandbox import Box, Mount, SandboxError, rootfs

if TYPE_CHECKING:
    from dsheval_sandbox import Sandbox

SECONDS = 900
_MODULES = "/build/node_modules"
_NODE_GYP = f"{rootfs.PREFIX}/lib/node_modules/npm/node_modules/@npmcli/run-script/lib/node-gyp-bin"


def run(want: Want, entry: Entry, builds: list[Package], tree: Path, depot: Depot, sandbox: "Sandbox | None") -> None:
    if refused := [package for package in builds if package.name not in entry.allowed]:
        listed = "; ".join(
            f"{p.id} ({', '.join(f'{k}: {one_line(v, 80)}' for k, v in p.scripts.items())})" for p in refused
        )
        names = ", ".join(sorted({f'"{package.name}"' for package in refused}))
        raise Uninstallable(
            f"{want.name} needs build scripts that its spec does not allow: {listed}. "
            f"To run them offline in the sandbox, add `allowScripts: [{names}]` to the Plugin; "
            "to install without them, use `skipScripts`."
        )
    if not builds:
        return
    if not (sandbox and want.root and entry.root):
        raise Fault(f"The build scripts of {want.name} need a sandbox.")
    root = conda.get(want.root, entry.root, depot)
    for package in _in_order(entry, builds):
        for location in package.places:
            for event in package.scripts:
                with depot.task(f"Running the {event} script of {package.id}"):
                    _run(sandbox, _box(root, tree, package, location, event), f"The {event} script of {package.id}")
    _check_output(tree, want.name)


def _in_order(entry: Entry, builds: list[Package]) -> list[Package]:
    try:
        order = list(TopologicalSorter({package.id: package.needs for package in entry.packages}).static_order())
    except CycleError:
        return builds[::-1]
    return sorted(builds, key=lambda package: order.index(package.id))


def _box(root: Path, tree: Path, package: Package, location: str, event: str) -> Box:
    folder = f"{_MODULES}/{location}"
    env = rootfs.ENVIRONMENT | {
        "PATH": f"{folder}/node_modules/.bin:{_MODULES}/.bin:{rootfs.ENVIRONMENT['PATH']}:{_NODE_GYP}",
        "HOME": "/tmp",
        "INIT_CWD": "/build",
        "npm_lifecycle_event": event,
        "npm_package_name": package.name,
        "npm_package_version": package.version,
    }
    mounts = (Mount(tree / "node_modules", _MODULES, writable=True),)
    return Box(root, ("/bin/sh", "-c", package.scripts[event]), env, mounts, folder)


def _run(sandbox: "Sandbox", box: Box, what: str) -> None:
    import asyncio

    try:
        done = asyncio.run(sandbox.run(box, SECONDS))
    except SandboxError as error:
        raise Fault(f"{what} could not be run: {error}") from error
    if done.code or done.timed_out or done.overrun:
        cause = "ran out of time" if done.timed_out else done.overrun or f"exited with {done.code}"
        raise Uninstallable(
            f"{what} failed ({cause}); scripts have no network, and `skipScripts` leaves one out. "
            f"{programs.complaint(done.stderr)}"
        )


def _check_output(tree: Path, what: str) -> None:
    """The host reads this tree later, so a script must not have left a way out of it."""
    for name, _status in seals.walk(tree):
        path = tree / name
        if path.is_symlink():
            target = Path(os.path.realpath(path))
            if not target.is_relative_to(tree):
                path.unlink()
        elif not (path.is_file() or path.is_dir()):
            raise Uninstallable(f"A build script of {what} left {name}, which is neither a file nor a folder.")
