"""What a source tree needs for its own build, as its `pnpm-lock.yaml` pins it."""

from functools import partial
from pathlib import Path
from typing import Any

from dsheval.sources import layout, packlist, plugins, registry
from dsheval.sources.depot import Depot
from dsheval.sources.entry import Entry
from dsheval.sources.failures import Uninstallable
from dsheval.sources.manifest import Manifest
from dsheval.spec.yaml import read_foreign

LOCK = "pnpm-lock.yaml"


def build_tools(folder: Path, depot: Depot) -> Path:
    """A sealed `node_modules` with the folder's development dependencies too. No script is run."""
    manifest = packlist.manifest_of(folder)
    declared = {name: text for key in layout.FIELDS for name, text in manifest.table(key).items()}
    try:
        nodes = layout.lay_out(_lock(folder, manifest, declared), {}) if declared else {}
        packages = tuple(map(plugins.pinned, nodes.values()))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Uninstallable(f"{LOCK} cannot be read: {error}") from error
    entry = Entry(role="plugin", name=manifest.name, version=manifest.version, packages=packages)
    return depot.tree(entry.digest, f"build tools of {entry.name}", partial(_install, entry, depot)) / "node_modules"


def _lock(folder: Path, manifest: Manifest, declared: dict[str, str]) -> dict[str, Any]:
    if not (folder / LOCK).is_file():
        raise Uninstallable(f"{folder.name} has dependencies, but no {LOCK}.")
    lock: dict[str, Any] = read_foreign((folder / LOCK).read_text("utf-8-sig"))
    if not str(lock["lockfileVersion"]).startswith("9"):
        raise Uninstallable(f"{LOCK} was not written by pnpm 9 or later.")
    importer = lock["importers"]["."] or {}
    locked = {name: str(pin["specifier"]) for key in layout.FIELDS for name, pin in (importer.get(key) or {}).items()}
    names = declared.keys() | (locked.keys() - manifest.table("peerDependencies").keys())
    if stale := sorted(n for n in names - set(lock.get("overrides") or ()) if declared.get(n) != locked.get(n)):
        raise Uninstallable(f"{LOCK} is out of date with package.json: {', '.join(stale[:10])}.")
    return lock


def _install(entry: Entry, depot: Depot, tree: Path) -> None:
    registry.fetch(entry.packages, entry.name, depot)
    (modules := tree / "node_modules").mkdir(parents=True)
    links: dict[Path, Path] = {}
    for package in entry.packages:
        links = plugins.place(package, plugins.files_of(package, depot), modules) | links
    plugins.link(links)
