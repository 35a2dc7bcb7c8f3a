"""Benchmarks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from dsheval.spec.base import Document, Misfit, Part, Text
from dsheval.spec.memory import MemoryBenchmark
from dsheval.spec.ranking import RankKey
from dsheval.spec.source import Source
from dsheval.spec.task import Limits, Task
from dsheval.spec.task_rules import foreign_keys, task_misfits
from dsheval.spec.web import WebBenchmark

ProtocolName = Literal["memory", "search", "research", "chat"]


class Dataset(Part):
    """A locked data file from which the protocol builds tasks."""

    source: Source
    """Where the file comes from."""
    licence: Text
    """Shown before the first download."""
    credit: Text
    """Who made the data."""


class Benchmark(Document, MemoryBenchmark, WebBenchmark):
    """Tasks, and the protocol by which they are played and scored."""

    kind: Literal["Benchmark"] = "Benchmark"
    protocol: ProtocolName
    """`chat` is a bare model call, with no DSH."""
    tasks: tuple[Task, ...] = ()
    """The tasks. A long list is quicker to read from `tasksFrom`."""
    tasks_from: Path | None = None
    """A CSV, TSV or JSON Lines file with the columns id, ask, answer and, optionally, say, category and group."""
    dataset: Dataset | None = None
    """A locked data file from which the protocol builds tasks."""
    limits: Limits | None = None
    """What one turn may use."""
    ranking: tuple[RankKey, ...] = ()
    """The keys that order conditions, in turn; accuracy if empty."""

    @model_validator(mode="after")
    def _has_tasks(self) -> Self:
        if not (self.tasks or self.tasks_from or self.dataset):
            raise Misfit("the benchmark has no tasks; add `tasks`, or name a file of them with `tasksFrom`", "tasks")
        return self

    def misfits(self) -> Iterator[Misfit]:
        yield from foreign_keys(self, self.protocol)
        yield from foreign_keys(self.limits, self.protocol, "limits")
        for index, task in enumerate(self.tasks):
            for misfit in task_misfits(task, self.protocol):
                yield Misfit(str(misfit), "tasks", index, *misfit.path)
