"""A Run's plan as far as it can be known with no process and no connection."""

from dataclasses import dataclass
from pathlib import Path

from dsheval.plan.compile import Plan, compile_run
from dsheval.plan.inputs import Pins, Placement, assign_cohorts, choose_tasks, cohort_context, condition_identity
from dsheval.protocols import protocol_named
from dsheval.protocols.base import TaskSet
from dsheval.records.store import Store
from dsheval.sources.cache import Cache
from dsheval.sources.lock import Lock
from dsheval.sources.wants import data_of, wants
from dsheval.spec.setup import Setup


@dataclass(frozen=True)
class Draft:
    setup: Setup
    pins: Pins
    placement: Placement
    plan: Plan
    cohorts: dict[str, tuple[str, int]]  # each condition's identity and cohort
    tasks_known: bool  # False until the benchmark's data set has been fetched


def known_pins(setup: Setup, lock: Lock) -> Pins:
    return Pins({want: entry for want in wants(setup) if (entry := lock.entry(want))})


def place(setup: Setup, store: Store, sandbox: str | None, new_batch: bool) -> Placement:
    """A Run stays in its batch and on its back end unless told otherwise. The back end is empty if still open."""
    applied = store.applied(setup.run.name, setup.file)
    batch = store.last_batch() + 1 if new_batch else applied.batch if applied else 1
    if setup.benchmark.protocol == "chat":
        return Placement(batch)
    return Placement(batch, sandbox or (applied.sandbox if applied else ""))


def local_data(setup: Setup, pins: Pins, cache: Cache) -> Path | None:
    want = setup.benchmark.dataset and data_of(setup.benchmark.dataset, setup.benchmark.name)
    return cache.local(want, pins.entries[want]) if want and want in pins.entries else None


def draft(setup: Setup, pins: Pins, placement: Placement, store: Store, data: Path | None) -> Draft:
    tasks_known = data is not None or setup.benchmark.dataset is None
    tasks = choose_tasks(setup, data) if tasks_known else TaskSet(())
    identities = {condition.name: condition_identity(setup, condition, pins) for condition in setup.conditions}
    drifts = not setup.model.is_reference and not protocol_named(setup.benchmark.protocol).brackets
    cohorts = assign_cohorts(identities, store.cohorts(cohort_context(setup, placement))) if drifts else {}
    plan = compile_run(setup, pins, tasks, placement, cohorts)
    return Draft(setup, pins, placement, plan, {c: (identities[c], n) for c, n in cohorts.items()}, tasks_known)
