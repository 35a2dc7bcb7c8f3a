"""What all the steps of a verification share: locked trees, the sandbox, and the records."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from dsheval.digest import digest_of
from dsheval.errors import Fault
from dsheval.plan.graph import Graph, Step
from dsheval.records.base import Record
from dsheval.records.store import Store
from dsheval.run.job import cores, in_background
from dsheval.sources.cache import Cache
from dsheval.sources.entry import Entry
from dsheval.sources.lock import Lock
from dsheval.sources.wants import Want
from dsheval.text import redact
from dsheval_sandbox import Sandbox, choose

VERSION = 1  # of the steps' logic
_BATCH = "verify/batch"
T = TypeVar("T")
R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Options:
    records: Path = Path("records")
    checks: frozenset[str] = frozenset()  # all if empty
    freeze: Path | None = None
    sandbox: str | None = None
    jobs: int | None = None
    new_batch: bool = False
    progress: Callable[[str], None] | None = None

    def chose(self, check: str) -> bool:
        return not self.checks or check in self.checks

    @property
    def folder(self) -> Path:
        """For packed tarballs, and the lock of all that no spec's lock should hold."""
        return self.records.resolve() / "verify"


class Workshop:
    def __init__(self, options: Options, store: Store, spec_file: Path | None, secrets: Mapping[str, str]) -> None:
        self.options, self.store, self.secrets = options, store, secrets
        self.cache = Cache(progress=options.progress is not None)
        self.sandbox_name = ""
        self.ran = self.reused = 0
        self._own_lock = Lock.beside(options.folder / "any.yaml")
        self._spec_lock = Lock.beside(spec_file) if spec_file else self._own_lock
        self._secrets = [*secrets.values(), *(json.dumps(text, ensure_ascii=False)[1:-1] for text in secrets.values())]
        self._shared: dict[Hashable, asyncio.Future[Any]] = {}
        self._graph = Graph()
        self._faults: dict[str, str] = {}
        options.folder.mkdir(parents=True, exist_ok=True)
        if options.new_batch:
            store.add(_BATCH, "verify", b"{}")
            store.commit()
        self._batch = len(store.log(_BATCH))

    async def sandbox(self) -> Sandbox:
        sandbox = await self.once("sandbox", lambda: choose(self.options.sandbox, self.cache.bwrap))
        self.sandbox_name = sandbox.name
        return sandbox

    async def entry(self, want: Want) -> Entry:
        """A tarball's entry changes with every edit, so it stays out of the spec's lock."""
        lock = self._own_lock if any(source.path for source in want.sources) else self._spec_lock

        def ensure() -> Entry:
            entry = lock.ensure(want, self.cache)
            lock.save()
            return entry

        return await self.once(("entry", want), ensure)

    async def pin(self, want: Want) -> str:
        """Its digest, for a key. If it cannot be had, the step that needs it says so."""
        try:
            return (await self.entry(want)).digest
        except Fault as fault:
            return str(fault)

    async def tree(self, want: Want) -> Path:
        entry, sandbox = await self.entry(want), await self.sandbox()
        return await self.once(("tree", want), lambda: self.cache.get(want, entry, sandbox))

    async def add(self, title: str, inputs: object, work: Callable[[], Awaitable[Record]], *needs: str) -> str:
        """Plan a step, and give its key."""
        key = digest_of("verify", VERSION, self._batch, (await self.sandbox()).name, title, inputs, needs)
        return self._graph.add(Step(key, "verify", work, needs, condition=title))

    async def run(self) -> None:
        """Do the planned steps that the records do not hold."""
        graph, self._graph = self._graph, Graph()
        pending = graph.pending({key for key in graph.steps if self.store.has(key)})
        self.ran, self.reused = self.ran + len(pending), self.reused + len(graph.steps) - len(pending)
        if pending:
            from dsheval.run.executor import Executor, Journal

            lanes = {"": self.options.jobs or min(cores(), 8)}
            await Executor(pending, Journal(self.store), self._perform, lanes, self._ended).run()

    def result(self, key: str, kind: type[R]) -> R:
        if fault := self._faults.get(key):
            raise Fault(fault)
        return kind.model_validate_json(self.store.body(key))

    async def _perform(self, step: Step) -> bytes:
        assert callable(step.work)
        if self.options.progress:
            self.options.progress(step.condition)
        try:
            record: Record = await step.work()
        except Fault as fault:
            raise Fault(redact(str(fault), self._secrets)) from None
        return redact(record.model_dump_json(), self._secrets).encode()

    def _ended(self, step: Step, fault: str) -> None:
        self._faults[step.key] = fault

    async def once(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self._shared:
            self._shared[key] = in_background(work)
        result: T = await asyncio.shield(self._shared[key])
        return result
