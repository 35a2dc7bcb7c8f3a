"""Turns the graph that pnpm resolved into a flat `node_modules`, as its hoisted linker does."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dsheval.sources.entry import NPM_NAME
from dsheval.sources.failures import Uninstallable
from dsheval.sources.wants import ARM

MAX_PLACES = 20_000
MAX_DEPTH = 20
VERSION = r"\d+\.\d+\.\d+[\w.+-]*"
FIELDS = ("dependencies", "devDependencies", "optionalDependencies")
_SYSTEM = {"os": "linux", "cpu": "arm64" if ARM else "x64", "libc": "glibc"}


@dataclass
class Node:
    id: str  # `name@version`, or `name@file:...` for a package that is not from a registry
    integrity: str = ""
    needs: set[str] = field(default_factory=set)
    places: list[str] = field(default_factory=list)


def lay_out(lock: dict[str, Any], same: dict[str, str]) -> dict[str, Node]:
    """The nodes of a pnpm lock, by id. `same` maps registry ids to the local packages that stand for them."""
    snapshots = lock.get("snapshots") or {}
    twins = {_id(snapshot): snapshot for snapshot in snapshots}
    nodes: dict[str, Node] = {}
    placed: dict[str, str] = {}
    importer = lock["importers"]["."] or {}
    tops = {key: {name: wanted["version"] for name, wanted in (importer.get(key) or {}).items()} for key in FIELDS}
    waiting = deque([("", Node(""), tops)])
    while waiting:
        folder, parent, needs = waiting.popleft()
        for alias, snapshot in _needs(needs, lock):
            snapshot = twins.get(same.get(_id(snapshot), ""), snapshot)
            node = nodes.setdefault(_id(snapshot), Node(_id(snapshot)))
            parent.needs.add(node.id)
            visible = next((placed[place] for place in _lookups(folder, alias) if place in placed), None)
            if visible != node.id:
                place = f"{folder}/node_modules/{alias}" if visible else alias
                if len(placed) >= MAX_PLACES or place.count("/node_modules/") > MAX_DEPTH:
                    raise Uninstallable(f"Its dependency tree is too large or too deep, at {node.id}.")
                node.integrity = _integrity(node.id, lock)
                node.places.append(place)
                placed[place] = node.id
                waiting.append((place, node, snapshots.get(snapshot) or {}))
    return nodes


def _id(snapshot: str) -> str:
    return snapshot.partition("(")[0]


def _needs(snapshot: dict[str, Any], lock: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key in FIELDS:
        for alias, version in sorted((snapshot.get(key) or {}).items()):
            named = str(version) if re.match(rf"{NPM_NAME}@", str(version)) else f"{alias}@{version}"
            package = (lock.get("packages") or {}).get(_id(named))
            if package is None or not re.fullmatch(NPM_NAME, alias):
                raise Uninstallable(f"The dependency {named} is not from a registry, so it cannot be locked.")
            if key != "optionalDependencies" or _fits(package):
                yield alias, named


def _fits(package: dict[str, Any]) -> bool:
    for key, ours in _SYSTEM.items():
        listed = package.get(key) or []
        if f"!{ours}" in listed or ({x for x in listed if x[:1] != "!"} and not {ours, "any"} & set(listed)):
            return False
    return True


def _lookups(folder: str, alias: str) -> Iterator[str]:
    """Where Node looks for `alias` from a package's folder, in turn."""
    while folder:
        yield f"{folder}/node_modules/{alias}"
        folder = folder.rpartition("/node_modules/")[0]
    yield alias


def _integrity(id: str, lock: dict[str, Any]) -> str:
    if re.fullmatch(rf"{NPM_NAME}@file:given/\d+", id):
        return ""
    integrity = lock["packages"][id].get("resolution", {}).get("integrity")
    if not (integrity and re.fullmatch(rf"{NPM_NAME}@{VERSION}", id)):
        raise Uninstallable(f"The dependency {id} is not from a registry, so it cannot be locked.")
    return max(str(integrity).split(), key=len)
