"""Runs a graph's pending steps side by side, and records each before anything builds on it."""

import asyncio
import heapq
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field

import structlog

from dsheval.errors import BudgetSpent, DshevalError
from dsheval.plan.graph import Graph, Step, ordering
from dsheval.records.store import Store
from dsheval.text import printable
from dsheval_sandbox import SandboxError

Perform = Callable[[Step], Awaitable[bytes]]
Observer = Callable[[Step, str], None]
"""Hears of each step's end, with why it is not done, or with an empty text."""

log = structlog.get_logger()


@dataclass
class Execution:
    ran: Counter[str] = field(default_factory=Counter)  # by kind, faulted ones included
    faults: Counter[str] = field(default_factory=Counter)  # by message
    undone: int = 0  # faulted, waiting on a faulted step, or stopped by the budget
    stopped: str = ""  # why no more calls started


class Journal:
    """Writes that wait for the next commit. One commit serves all that ended together."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.written = asyncio.Event()
        self._writes: list[Callable[[], None]] = []

    def write(self, write: Callable[[], None]) -> None:
        self._writes.append(write)
        self.written.set()

    def commit(self) -> None:
        writes, self._writes = self._writes, []
        self.written.clear()
        for write in writes:
            write()
        self.store.commit()


async def execute(graph: Graph, store: Store, perform: Perform, lanes: Mapping[str, int] | None = None) -> Execution:
    return await Executor(graph.pending(store.done()), Journal(store), perform, lanes or {}).run()


class Executor:
    """A lane that `lanes` does not name runs one step at a time."""

    def __init__(
        self,
        steps: Sequence[Step],
        journal: Journal,
        perform: Perform,
        lanes: Mapping[str, int],
        observer: Observer = lambda step, fault: None,
    ) -> None:
        self._steps, self._journal, self._perform, self._observer = steps, journal, perform, observer
        self._numbers: dict[str | int, int] = {step.key: number for number, step in enumerate(steps)}
        self._order = ordering(steps)
        self._waiting: dict[str | int, int] = dict(self._order.in_degree())
        self._blocked: dict[str | int, str] = {}
        self._ready: dict[str, list[int]] = defaultdict(list)
        self._free: dict[str, int] = defaultdict(lambda: 1, lanes)
        self._tasks: set[asyncio.Task[None]] = set()
        self._ended: list[tuple[Step, str]] = []
        self._result = Execution()

    async def run(self) -> Execution:
        for number, step in enumerate(self._steps):
            if not self._waiting[step.key]:
                self._ready[step.lane].append(number)
        try:
            while self._start_ready():
                await self._journal.written.wait()
                self._journal.commit()
                ended, self._ended = self._ended, []
                for step, fault in ended:
                    self._free[step.lane] += 1
                    self._settle(step.key, fault)
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            self._journal.commit()
        return self._result

    def _start_ready(self) -> bool:
        for lane, ready in self._ready.items():
            while ready and self._free[lane]:
                self._free[lane] -= 1
                self._tasks.add(asyncio.create_task(self._attempt(self._steps[heapq.heappop(ready)])))
        return bool(self._tasks)

    async def _attempt(self, step: Step) -> None:
        body, fault = None, ""
        try:
            body = await self._perform(step)
        except BudgetSpent as spent:
            self._result.stopped = str(spent)
            return self._end(step, str(spent))
        except (DshevalError, SandboxError, OSError) as error:
            fault = printable(str(error)) or type(error).__name__
            log.warning("a step faulted", kind=step.kind, key=step.key, condition=step.condition, fault=fault)
        except Exception as error:
            fault = printable(f"a bug in dsheval: {error!r}; the traceback is in log.jsonl")
            log.exception("a step failed", kind=step.kind, key=step.key)
        self._result.ran[step.kind] += 1
        if fault:
            self._result.faults[fault] += 1
        self._journal.write(lambda: self._journal.store.add(step.key, step.kind, body, fault))
        self._end(step, fault)

    def _end(self, step: Step, fault: str) -> None:
        self._tasks.discard(asyncio.current_task())
        self._ended.append((step, fault))
        self._journal.written.set()

    def _settle(self, key: str, fault: str) -> None:
        settling: list[tuple[str | int, str]] = [(key, fault)]
        while settling:
            node, fault = settling.pop()
            if node in self._numbers:
                self._result.undone += bool(fault)
                self._observer(self._steps[self._numbers[node]], fault)
            for follower in self._order.successors(node):
                is_step = follower in self._numbers
                if fault and is_step:
                    self._blocked.setdefault(follower, fault)
                self._waiting[follower] -= 1
                if self._waiting[follower]:
                    continue
                if is_step and follower not in self._blocked:
                    number = self._numbers[follower]
                    heapq.heappush(self._ready[self._steps[number].lane], number)
                else:
                    settling.append((follower, self._blocked.get(follower, "")))
