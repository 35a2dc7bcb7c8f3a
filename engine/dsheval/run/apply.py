"""A whole Run: lock what is not locked, do what is not done, and summarise."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from dsheval.digest import digest_of, joined_digest
from dsheval.plan.draft import draft, known_pins, local_data, place
from dsheval.plan.graph import Step
from dsheval.records.manifest import Manifest
from dsheval.records.results import Results
from dsheval.records.store import Store, open_store
from dsheval.report.summary import SUMMARY_VERSION, Summary, summarise
from dsheval.sources.cache import Cache
from dsheval.sources.lock import Lock
from dsheval.sources.wants import wants
from dsheval.spec.setup import Setup

if TYPE_CHECKING:
    from dsheval.gateway.budget import Meter


class Onlooker:
    """Whoever asked for the apply. This one hears nothing."""

    def waiting(self) -> None:
        """Another apply is using the same model in this records folder."""

    def begin(self, pending: Sequence[Step], meter: "Meter") -> None:
        pass

    def step_ended(self, step: Step, fault: str) -> None:
        pass


@dataclass(frozen=True)
class Options:
    records: Path = Path("records")
    sandbox: str | None = None
    jobs: int | None = None
    new_batch: bool = False
    frozen: bool = False
    admit_only: bool = False
    cluster: str | None = None
    progress: bool = False  # of downloads, on standard error
    keys: Mapping[str, str] = field(default_factory=dict, repr=False)  # over the environment's

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, **self.keys}


@dataclass
class Applied:
    manifest: Manifest
    summary: Summary | None = None  # None after --admit-only
    ran: dict[str, int] = field(default_factory=dict)  # by kind of step
    reused: int = 0
    undone: int = 0
    faults: dict[str, int] = field(default_factory=dict)  # by message
    stopped: str = ""  # set if the budget was spent

    @property
    def complete(self) -> bool:
        return not self.undone and not self.faults


async def apply(setup: Setup, options: Options, onlooker: Onlooker | None = None) -> Applied:
    """The caller sees to consent. Cancelling it ends every sandbox and call, and keeps the finished steps."""
    applying = Applying(setup, options)
    return applying.idle() or await applying.run(onlooker or Onlooker())


class Applying:
    """Making one compiles the plan, with no process and no connection."""

    def __init__(self, setup: Setup, options: Options) -> None:
        self.setup, self.options = setup, options
        self.lock = Lock.beside(setup.file)
        self.cache = Cache(progress=options.progress, allow_origins=setup.run.allow_origins)
        pins = known_pins(setup, self.lock)
        with open_store(options.records) as store:
            placement = place(setup, store, options.sandbox, options.new_batch)
            self.draft = draft(setup, pins, placement, store, local_data(setup, pins, self.cache))
            self.pending = self.to_do(store)
            self.spent = store.spent(setup.run.name, placement.batch)

    def to_do(self, store: Store) -> list[Step]:
        pending = self.draft.plan.graph.pending(store.done())
        return [step for step in pending if step.kind in ("fetch", "admit")] if self.options.admit_only else pending

    def idle(self) -> Applied | None:
        """The result if there is nothing to do, which needs none of the machinery for doing."""
        if self.pending or not self.draft.tasks_known or len(self.draft.pins.entries) < len(wants(self.setup)):
            return None
        for want in wants(self.setup):
            self.lock.ensure(want, self.cache, self.options.frozen)
        self.lock.save()
        with open_store(self.options.records, write=True) as store:
            return self.conclude(store, self.record_plan(store), Applied(self.draft.plan.manifest))

    async def run(self, onlooker: Onlooker) -> Applied:
        from dsheval.run.conduct import conduct

        return await conduct(self, onlooker)

    def record_plan(self, store: Store) -> str:
        """Returns the manifest's digest."""
        manifest, file = self.draft.plan.manifest, self.setup.file
        body = manifest.model_dump_json(exclude_defaults=True)
        digest, last = joined_digest(body), store.applied(manifest.run, file)
        if last is None or last.digest != digest:
            store.add_manifest(manifest, file, digest, body)
            store.commit()
        return digest

    def conclude(self, store: Store, digest: str, applied: Applied) -> Applied:
        """The summary is the last step. That of an unfinished Run is not kept, as the next apply changes it."""
        manifest = applied.manifest
        applied.faults |= {f"{c.name}: {c.fault}": 1 for c in manifest.conditions if c.fault}
        kept = sum(not step.transient for step in self.draft.plan.graph.steps.values())
        applied.reused = kept - sum(not step.transient for step in self.pending)
        if self.options.admit_only:
            applied.reused = 0
            return applied
        key = digest_of("summary", SUMMARY_VERSION, digest)
        if store.has(key):
            applied.summary, applied.reused = Summary.model_validate_json(store.body(key)), applied.reused + 1
            return applied
        applied.summary = summarise(manifest, Results(store, manifest).rows())
        applied.ran["summary"] = 1
        if applied.complete:
            store.add(key, "summary", applied.summary.model_dump_json().encode())
        return applied
