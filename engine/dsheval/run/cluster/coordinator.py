"""Hands steps to the scheduler, and brings their records and saved homes back."""

import asyncio
import pickle
import uuid
from collections.abc import AsyncIterator
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from dsheval import __version__
from dsheval.errors import BadInput, BudgetSpent, Fault
from dsheval.gateway.budget import Meter
from dsheval.plan.work import Admit, Play
from dsheval.records.states import States
from dsheval.records.transcript import Segment
from dsheval.run.job import Job, in_background
from dsheval.scratch import scratch_folder
from dsheval.sources.cache import Cache
from dsheval.sources.wants import Want
from dsheval_sandbox import choose

try:
    from distributed import Client, KilledWorker
except ImportError as error:
    raise BadInput("--cluster needs Dask; install dsheval again with its `cluster` extra") from error

from dsheval.run.cluster import remote
from dsheval.run.cluster.budget import Totals

CONNECT_SECONDS = 30


class Cluster:
    def __init__(self, client: Any, assignment: remote.Assignment, states: States, meter: Meter, jobs: int) -> None:
        self.jobs = jobs
        self._client, self._meter = client, meter
        self._totals = Totals(client, assignment.id, "coordinator")
        self._counted = 0  # of the workers' tokens
        self._counting = asyncio.Lock()
        # As tasks, not scattered data, they outlive the worker that holds them.
        self._assignment = client.submit(pickle.loads, pickle.dumps(assignment), key=assignment.id)
        self._state = lru_cache(maxsize=4 * jobs)(
            lambda digest: client.submit(bytes, states.path(digest).read_bytes(), key=f"state-{digest}")
        )

    async def perform(self, work: Want | Admit | Play, parent: Segment | None, states: States) -> bytes:
        if isinstance(work, Want):
            return b"{}"  # Each worker fetches what it needs.
        await self.count()
        state = self._state(parent.state) if parent and parent.state else None
        step = pickle.dumps((work, parent and parent.model_copy(update={"log": ""})))
        try:
            outcome = await self._client.submit(remote.perform, self._assignment, step, state, pure=False).result()
        except (KilledWorker, CancelledError) as error:
            raise Fault(f"the cluster lost this step: {error}") from None
        await self.count()
        if outcome.fault:
            raise (BudgetSpent if outcome.budget_spent else Fault)(outcome.fault)
        if outcome.state:
            states.receive(str(Segment.model_validate_json(outcome.body).state), outcome.state)
        return bytes(outcome.body)

    async def count(self) -> None:
        """Record what the workers have spent, and tell them of earlier applies' and the judge's spending."""
        async with self._counting:
            total = await self._totals.of_others()
            if total > self._counted:
                self._meter.add(total - self._counted)
                self._counted = total
            await self._totals.post(self._meter.spent - self._counted)


@asynccontextmanager
async def connect(address: str, job: Job, cache: Cache, states: States, meter: Meter) -> AsyncIterator[Cluster]:
    sent = {want: await in_background(partial(_pack, want, job, cache)) for want in job.pins.entries if _is_local(want)}
    corpus = job.setup.benchmark.corpus.read_bytes() if job.setup.benchmark.corpus else None
    try:
        client = await Client(address, asynchronous=True, timeout=CONNECT_SECONDS, set_as_default=False)
        await client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise Fault(f"no Dask scheduler with a worker answers at {address}: {error}") from None
    async with client:
        threads = await client.nthreads()
        assignment = remote.Assignment(
            f"dsheval-{uuid.uuid4().hex}", __version__, _share(job, len(threads)), meter.limit, sent, corpus
        )
        cluster = Cluster(client, assignment, states, meter, sum(threads.values()))
        try:
            yield cluster
        finally:
            with suppress(OSError):
                await client.run(remote.dismiss, assignment.id, on_error="ignore")
                await cluster.count()


def _share(job: Job, workers: int) -> Job:
    """A worker's view: no expected answers, and its part of the calls that may be in flight."""
    setup, model = job.setup, job.setup.model
    if not model.is_reference:
        model = model.model_copy(update={"concurrency": max(1, model.concurrency // workers)})
    return replace(job, setup=replace(setup, model=model, benchmark=setup.benchmark.model_copy(update={"tasks": ()})))


def _is_local(want: Want) -> bool:
    return want.role == "plugin" and any(source.path or source.diffs for source in want.sources)


def _pack(want: Want, job: Job, cache: Cache) -> tuple[str, bytes]:
    entry = job.pins.entries[want]
    tree = cache.get(want, entry, choose(job.sandbox, cache.bwrap) if entry.allowed else None)
    with scratch_folder() as folder:
        digest = States(folder).save(tree)
        return digest, States(folder).path(digest).read_bytes()
