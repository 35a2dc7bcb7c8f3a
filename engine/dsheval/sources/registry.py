"""The npm registry, through the locked npm and pnpm and so with the user's own settings.

The clients see only manifests that dsheval wrote, and unpack nothing: a package's scripts, pnpmfile and
`.npmrc` never act.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote

from dsheval.errors import Fault
from dsheval.sources import conda, digests, programs
from dsheval.sources.depot import Depot
from dsheval.sources.entry import NPM_NAME, Package
from dsheval.sources.failures import Uninstallable
from dsheval.sources.layout import VERSION
from dsheval.sources.wants import PNPM

_ABSENT = re.compile(r"E404|ETARGET|FETCH_404|NO_MATCHING_VERSION|NO_VERSIONS|EXOTIC|SPEC_NOT_SUPPORTED|INVALID_")
_SETTINGS = {
    "ignore_scripts": "true",
    "update_notifier": "false",
    "audit": "false",
    "fund": "false",
    "color": "false",
    "dry_run": "false",
}
# By default the clients wait for more than a minute before they admit that there is no connection.
_PATIENCE = {"fetch_retry_mintimeout": "500", "fetch_retry_maxtimeout": "3000"}
_WORKSPACE = {
    "packages": ["."],
    "autoInstallPeers": False,
    "strictPeerDependencies": False,
    "blockExoticSubdeps": True,
    "ignorePnpmfile": True,
    "lockfile": True,
    "gitBranchLockfile": False,
    "managePackageManagerVersions": False,
}


def _call(client: str, arguments: Sequence[str], what: str, depot: Depot, folder: Path) -> str:
    programs_folder = conda.get(PNPM, conda.tool(PNPM, depot), depot) / "bin"
    if not (folder / "package.json").exists():  # Or the client looks for a project in the folders above.
        (folder / "package.json").write_text("{}")
    own = {"cache": folder / "npm", "cache_dir": folder / "pnpm", "store_dir": folder / "store"}
    env = {f"npm_config_{key}": value for key, value in _PATIENCE.items()} | dict(os.environ)
    env["PATH"] = f"{programs_folder}{os.pathsep}{env.get('PATH', '')}"
    for key, value in (_SETTINGS | own).items():
        env.pop(f"NPM_CONFIG_{key.upper()}", None)
        env[f"npm_config_{key}"] = str(value)
    done = programs.run(client, [programs_folder / client, *arguments], folder, env)
    if done.code:
        said = done.stderr if client == "npm" else done.stdout + done.stderr
        cause = [line for line in said.splitlines() if re.search(r"ERR_|ERROR|npm error", line)][:3]
        failure = Uninstallable if _ABSENT.search(said) else Fault
        raise failure(f"{client} cannot fetch {what}: {programs.complaint(chr(10).join(cause) or said)}")
    return done.stdout


def _exact(id: str) -> str:
    if not re.fullmatch(rf"{NPM_NAME}@{VERSION}", id) or id.endswith((".tgz", ".tar", ".tar.gz")):
        raise Uninstallable(f"{id!r} is not a package with an exact version.")
    return id


def download(id: str, depot: Depot, scratch: Path) -> Path:
    """The tarball of `name@version`, as the registry serves it."""
    with depot.task(f"Fetching {id}"):
        _call("npm", ["pack", "--loglevel=error", _exact(id)], id, depot, scratch)
    return next(scratch.glob("*.tgz"))


def fetch(packages: Sequence[Package], what: str, depot: Depot) -> None:
    """Bring the tarballs that the cache and the mirror lack, side by side."""
    missing = {package.download(): package for package in packages if not depot.held(package.download())}
    if len(missing) > 1:
        with depot.scratch() as scratch, depot.task(f"Fetching {len(missing)} packages of {what}"):
            ids = [_exact(package.id) for package in missing.values()]
            _call("npm", ["cache", "add", "--loglevel=error", *ids], what, depot, scratch)
            served = dict(_served(scratch / "npm/_cacache"))
            for wanted, package in missing.items():
                file = served.get(f"{package.name}/-/{package.name.rpartition('/')[2]}-{package.version}.tgz")
                if file and file.exists():
                    depot.keep(file, wanted, f"{package.id} of {what}")
    for wanted, package in missing.items():
        depot.obtain(wanted, f"{package.id} of {what}", partial(download, package.id, depot))


def _served(cache: Path) -> Iterator[tuple[str, Path]]:
    """The files in npm's cache, by the end of their address: `NAME/-/FILE`. Any that is missed is fetched alone."""
    for index in cache.glob("index-*/*/*/*"):
        record = json.loads(index.read_text(encoding="utf-8").rpartition("\t")[2])
        if (end := re.search(rf"/({NPM_NAME}/-/[^/]+)$", unquote(record["key"]))) and record.get("integrity"):
            algorithm, value = digests.split(record["integrity"].split()[0])
            yield end[1], cache / "content-v2" / algorithm / value[:2] / value[2:4] / value[4:]


def resolve(manifests: Sequence[dict[str, Any]], tops: Sequence[int], what: str, depot: Depot) -> dict[str, Any]:
    """pnpm's lock for these manifests, which lie in `given/0`, `given/1`...; `tops` are those that the spec names."""
    from dsheval.spec.yaml import read_foreign

    with depot.scratch() as scratch, depot.task(f"Resolving the dependencies of {what}"):
        for number, manifest in enumerate(manifests):
            (scratch / f"given/{number}").mkdir(parents=True)
            (scratch / f"given/{number}/package.json").write_text(json.dumps(manifest))
        named = {manifests[number]["name"]: f"file:given/{number}" for number in tops}
        (scratch / "package.json").write_text(json.dumps({"private": True, "dependencies": named}))
        (scratch / "pnpm-workspace.yaml").write_text(json.dumps(_WORKSPACE))
        arguments = ["install", "--lockfile-only", "--no-frozen-lockfile", "--reporter=append-only"]
        _call("pnpm", arguments, f"the dependencies of {what}", depot, scratch)
        return cast(dict[str, Any], read_foreign((scratch / "pnpm-lock.yaml").read_text(encoding="utf-8")))
