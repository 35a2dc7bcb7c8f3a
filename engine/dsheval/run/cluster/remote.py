"""What runs on a Dask worker. It fetches locked sources itself, and reads keys from its own environment."""

import asyncio
import os
import pickle
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path

from distributed import get_client

from dsheval import __version__
from dsheval.digest import digest_of
from dsheval.errors import BudgetSpent, DshevalError, Fault
from dsheval.records.states import States
from dsheval.records.transcript import Segment
from dsheval.run.cluster.budget import SharedMeter, Totals
from dsheval.run.job import Job, in_background
from dsheval.run.worker import Worker
from dsheval.scratch import scratch_folder
from dsheval.sources.cache import Cache
from dsheval.sources.entry import Entry
from dsheval.sources.wants import Want
from dsheval_sandbox import Sandbox, SandboxError, choose


@dataclass(frozen=True)
class Assignment:
    id: str
    version: str
    job: Job
    budget: int | None
    sent: dict[Want, tuple[str, bytes]]  # plugins from the coordinator's disk, installed, as a digest and an archive
    corpus: bytes | None


@dataclass(frozen=True)
class Outcome:
    body: bytes = b""
    state: bytes | None = field(default=None, repr=False)
    fault: str = ""
    budget_spent: bool = False


class _Cache(Cache):
    def __init__(self, assignment: Assignment) -> None:
        super().__init__(progress=False, allow_origins=assignment.job.setup.run.allow_origins)
        self._sent = assignment.sent

    def get(self, want: Want, entry: Entry, sandbox: Sandbox | None = None) -> Path:
        if want not in self._sent:
            return super().get(want, entry, sandbox)
        digest, archive = self._sent[want]

        def unpack(tree: Path) -> None:
            with scratch_folder() as folder:
                States(folder).receive(digest, archive)
                States(folder).restore(digest, tree)

        return self.tree(f"sent-{digest}", want.name, unpack)


@dataclass
class _Post:
    worker: Worker
    meter: SharedMeter
    tasks: set[asyncio.Task[bytes]] = field(default_factory=set)


_posts: dict[str, asyncio.Task[_Post]] = {}


async def perform(assignment: Assignment, step: bytes, state: bytes | None) -> Outcome:
    """Faults travel as values, so that Dask neither retries them nor has to pickle them."""
    try:
        if assignment.id not in _posts:
            _posts[assignment.id] = asyncio.create_task(_open(assignment))
        return await _perform(await _posts[assignment.id], step, state)
    except (DshevalError, SandboxError, OSError) as error:
        return Outcome(fault=str(error) or repr(error), budget_spent=isinstance(error, BudgetSpent))


async def dismiss(assignment: str) -> None:
    """Dask does not stop a task that is running."""
    opening = _posts.pop(assignment, None)
    if opening and isinstance(post := (await asyncio.gather(opening, return_exceptions=True))[0], _Post):
        for task in post.tasks:
            task.cancel()
        await asyncio.gather(*post.tasks, return_exceptions=True)
        await post.meter.posted()
        await post.worker.aclose()


async def _open(assignment: Assignment) -> _Post:
    if assignment.version != __version__:
        raise Fault(f"a worker has dsheval {__version__} and the coordinator {assignment.version}; install the same")
    job, cache = assignment.job, _Cache(assignment)
    if corpus := assignment.corpus:
        job = _with_corpus(job, corpus, cache)
    sandbox = await in_background(lambda: choose(job.sandbox, cache.bwrap)) if job.sandbox else None
    meter = SharedMeter(assignment.budget, Totals(await get_client(), assignment.id, uuid.uuid4().hex))
    return _Post(Worker(job, sandbox, cache, meter, os.environ), meter)


def _with_corpus(job: Job, corpus: bytes, cache: Cache) -> Job:
    name = Path(str(job.setup.benchmark.corpus)).name

    def write(tree: Path) -> None:
        tree.mkdir()
        (tree / name).write_bytes(corpus)

    file = cache.tree(f"sent-{digest_of(name, corpus.hex())}", "corpus", write) / name
    return replace(job, setup=replace(job.setup, benchmark=job.setup.benchmark.model_copy(update={"corpus": file})))


async def _perform(post: _Post, step: bytes, state: bytes | None) -> Outcome:
    work, parent = pickle.loads(step)
    with scratch_folder() as folder:
        states = States(folder)
        if state:
            states.receive(parent.state, state)
        task = asyncio.create_task(post.worker.perform(work, parent, states))
        post.tasks.add(task)
        await asyncio.wait([task])
        post.tasks.discard(task)
        await post.meter.posted()
        if task.cancelled():
            raise Fault("the apply was interrupted")
        saved = Segment.model_validate_json(task.result()).state
        return Outcome(task.result(), states.path(saved).read_bytes() if saved else None)
