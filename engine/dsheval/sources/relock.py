"""Brings a lock up to date with a spec file, and says what that changed."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dsheval.errors import BadInput, Exit, Fault, Mismatch
from dsheval.sources import changes, lockfile, survey
from dsheval.sources.cache import Cache
from dsheval.sources.entry import Entry
from dsheval.sources.lock import Lock
from dsheval.sources.wants import SANDBOX_PLATFORM, Want
from dsheval.spec.project import Project

_PARALLEL = 4


@dataclass(frozen=True)
class Outcome:
    role: str
    name: str
    state: Literal["added", "changed", "unchanged", "dropped", "failed"]
    version: str = ""
    digest: str = ""
    changes: tuple[str, ...] = ()
    error: str = ""
    code: int = Exit.DONE


def relock(
    project: Project, run: str | None, upgrades: tuple[str, ...], consent: survey.Consent, *, prune: bool
) -> tuple[Path, list[Outcome]]:
    setups = survey.setups_of(project, run)
    wants = survey.wants_of(project, setups)
    lock, cache = Lock.beside(project.file), survey.cache_for(setups, wants, consent)
    if lock.of_shipped and (upgrades or prune):
        raise BadInput(f"{project.file.name} is shipped with its lock. Copy it to a folder of your own first.")
    chosen = _chosen(wants, upgrades, lock)
    keys = set(map(lock.key, wants))
    unused = {k: e for k, e in lock.entries.items() if k not in keys and k.split(" ")[0] in (SANDBOX_PLATFORM, "any")}
    before = dict(lock.entries)
    try:
        with ThreadPoolExecutor(_PARALLEL) as pool:
            outcomes = list(pool.map(lambda want: _one(want, want in chosen, lock, cache, before, unused), wants))
        for key, entry in unused.items() if prune else ():
            lock.drop(key)
            outcomes.append(Outcome(entry.role, entry.name, "dropped", entry.version, entry.digest))
    finally:
        lock.save(create=not (wants or lock.of_shipped))
    return lockfile.SHIPPED_LOCK if lock.of_shipped else lock.file, outcomes


def _chosen(wants: list[Want], names: tuple[str, ...], lock: Lock) -> set[Want]:
    """A source is named as in the spec, or by its package."""
    chosen = set()
    for name in names:
        found = {want for want in wants if name in (want.name, (entry := lock.pinned(want)) and entry.name)}
        if not found:
            raise BadInput(f"No source is called {name!r}. The spec has: {', '.join(want.name for want in wants)}.")
        chosen |= found
    return chosen


def _one(
    want: Want, upgrade: bool, lock: Lock, cache: Cache, before: dict[str, Entry], unused: dict[str, Entry]
) -> Outcome:
    old = lock.pinned(want) if lock.of_shipped else before.get(lock.key(want))
    try:
        new = lock.renew(want, cache, upgrade=upgrade)
    except (Fault, Mismatch) as error:
        return Outcome(want.role, want.name, "failed", error=str(error), code=error.exit_code)
    if old and old.digest == new.digest:
        return Outcome(want.role, want.name, "unchanged", new.version, new.digest)
    if want.role in ("plugin", "host"):  # An edited pin has another key; its forerunner is known by name.
        old = old or next((entry for entry in reversed(unused.values()) if entry.name == new.name), None)
    if old:
        return Outcome(
            want.role, want.name, "changed", new.version, new.digest, tuple(changes.between(old, new, cache, want))
        )
    scripts = tuple(f"{p.id} has the {event} script: {text}" for p in new.packages for event, text in p.scripts.items())
    return Outcome(want.role, want.name, "added", new.version, new.digest, scripts)
