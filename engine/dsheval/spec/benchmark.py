"""Benchmarks."""

from pathlib import Path
from typing import Literal

from dsheval.spec.base import Document, Part, Text
from dsheval.spec.memory import MemoryBenchmark
from dsheval.spec.ranking import RankKey
from dsheval.spec.source import Source
from dsheval.spec.task import Limits, Task
from dsheval.spec.web import WebBenchmark

ProtocolName = Literal["memory", "search", "research", "chat"]


class Dataset(Part):
    """A locked data file from which the protocol builds tasks."""

    source: Source
    licence: Text
    """Shown before the first download."""
    credit: Text


class Benchmark(Document, MemoryBenchmark, WebBenchmark):
    kind: Literal["Benchmark"] = "Benchmark"
    protocol: ProtocolName
    tasks: tuple[Task, ...] = ()
    tasks_from: Path | None = None
    """A CSV, TSV or JSON Lines file with the columns id, ask, answer and, optionally, say."""
    dataset: Dataset | None = None
    limits: Limits | None = None
    ranking: tuple[RankKey, ...] = ()
    """The keys that order conditions, in turn; accuracy if empty."""
