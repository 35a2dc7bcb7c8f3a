"""What a Run's keys depend on besides its spec: locked sources, tasks, the batch and the back end."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dsheval.digest import digest_of
from dsheval.errors import BadInput, Place, Problem
from dsheval.protocols import protocol_named
from dsheval.protocols.base import TaskSet
from dsheval.sources.entry import Entry
from dsheval.sources.wants import Want, host_of, plugin_of, root_of
from dsheval.spec.hints import unknown
from dsheval.spec.model import Model
from dsheval.spec.setup import Condition, Setup

COHORT_SECONDS = 48 * 3600
_DESCRIPTIVE = {"name", "description", "include"}


@dataclass(frozen=True)
class Pins:
    """A want with neither an entry nor a fault is still to be locked."""

    entries: Mapping[Want, Entry] = field(default_factory=dict)
    faults: Mapping[Want, str] = field(default_factory=dict)

    def digest(self, want: Want) -> str:
        return self.entries[want].digest if want in self.entries else f"unlocked {want.name}"


@dataclass(frozen=True)
class Placement:
    batch: int = 1
    sandbox: str = ""


def needs_of(setup: Setup, condition: Condition) -> tuple[Want, ...]:
    if setup.benchmark.protocol == "chat":
        return ()
    plugin = condition.plugin
    return (root_of(plugin), host_of(setup.host), *([plugin_of(plugin)] if plugin else []))


def model_identity(model: Model) -> str:
    return digest_of(model.stated(without=_DESCRIPTIVE | {"api_key_env", "concurrency", "timeout_seconds", "prices"}))


def condition_identity(setup: Setup, condition: Condition, pins: Pins) -> str:
    """Its sources count by digest, so that moving a folder reruns nothing."""
    unread = _DESCRIPTIVE | {"source", "companions", "patches", "tracks", "repository"}
    unread |= set() if setup.model.is_reference else {"reference"}
    return digest_of(
        condition.name,
        [pins.digest(want) for want in needs_of(setup, condition)],
        condition.plugin and condition.plugin.stated(without=unread),
        [rows.patch.rows for rows in condition.patches],
    )


def cohort_context(setup: Setup, placement: Placement) -> str:
    return digest_of(model_identity(setup.model), setup.benchmark.name, setup.host.version, vars(placement))


def assign_cohorts(identities: Mapping[str, str], known: Mapping[str, tuple[int, float]]) -> dict[str, int]:
    """Live models drift, so a condition that joins late starts a cohort with a C0 of its own."""
    newest = max((cohort for cohort, _ in known.values()), default=1)
    began = min((joined for cohort, joined in known.values() if cohort == newest), default=time.time())
    open_cohort = newest + (time.time() - began > COHORT_SECONDS)
    return {name: known[identity][0] if identity in known else open_cohort for name, identity in identities.items()}


def choose_tasks(setup: Setup, data: Path | None) -> TaskSet:
    """The Run's choice among the benchmark's tasks. A larger sample holds every task of a smaller one."""
    run, whole = setup.run, protocol_named(setup.benchmark.protocol).tasks(setup, data)
    ids = [task.id for task in whole.tasks]
    if missing := set(run.tasks) - set(ids):
        raise BadInput(*(Problem(unknown("task", name, ids), Place(setup.file)) for name in sorted(missing)))
    chosen = set(run.tasks or ids)
    if run.sample:
        chosen = set(sorted(chosen, key=lambda name: digest_of(run.seed, name))[: run.sample])
    if not chosen:
        raise BadInput(Problem(f"the Run {run.name} selects no task", Place(setup.file)))
    return TaskSet(tuple(task for task in whole.tasks if task.id in chosen), whole.left_out)
