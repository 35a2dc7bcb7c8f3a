"""What a protocol supplies, with the behaviour that protocols share."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import JsonValue

from dsheval.gateway.conversation import Brain
from dsheval.host.preset import Move, Preset
from dsheval.records.manifest import Manifest
from dsheval.records.score import Row, Score
from dsheval.records.states import States
from dsheval.records.transcript import Segment, ToolCall, Turn
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.run import Control
from dsheval.spec.setup import Condition, Setup
from dsheval.spec.task import Limits, Task

if TYPE_CHECKING:
    import httpx

    from dsheval.scoring.judge import Judge

JUDGED_STAGES = {"judge", "rulings"}
"""The names of the stages that call the judge, whose keys therefore hold it."""
Outcome = Literal["win", "tie", "loss"]
Referee = Callable[[ToolCall], str | None]
"""Sees each tool call of one turn before it runs, and returns the spec key of the limit that it would pass."""


@dataclass(frozen=True)
class TaskSet:
    tasks: tuple[Task, ...]
    left_out: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """A played trial, as its stages and its scoring see it. Manual mode has only `ask` turns, and no states."""

    setup: Setup
    task: Task
    condition: Condition
    track: str
    segments: tuple[Segment, ...]
    found: Mapping[str, JsonValue] = field(default_factory=dict)  # what the earlier stages returned, by name
    states: States | None = None

    @property
    def turns(self) -> list[Turn]:
        return [turn for segment in self.segments for turn in segment.turns]


@dataclass(frozen=True)
class Services:
    judge: "Judge | None"
    web: "httpx.AsyncClient"  # behind the URL guard, or the protocol's stand-in


@dataclass(frozen=True)
class Stage:
    """A step between a trial and its score that calls out, so that its result is kept and its Fault retried."""

    name: str
    inputs: JsonValue  # all that it reads beyond the segments and earlier stages, and the version of its logic
    run: Callable[[Case, Services], Awaitable[JsonValue]]


class Protocol(ABC):
    """Its module is imported to plan, so it must import what only playing or scoring needs on use."""

    scoring_version = 1
    """Raise it whenever `score` would give another result for the same case."""
    reference_version = 1
    """Likewise for `reference`."""
    brackets = False
    """C0 is measured before and after the other conditions, which run in a seeded order."""

    def tasks(self, setup: Setup, data: Path | None) -> TaskSet:
        """The literal tasks. `data` is the verified file of the benchmark's data set."""
        return TaskSet(setup.benchmark.tasks)

    def limits(self, benchmark: Benchmark, task: Task) -> Limits:
        return task.limits or benchmark.limits or Limits()

    def script(self, setup: Setup, task: Task, track: str, control: Control | None) -> tuple[Move, ...]:
        """Tasks whose scripts begin alike share that beginning."""
        return tuple(
            Move(
                step.barrier or ("ask" if step.ask else "say"),
                step.ask or step.say or "",
                step.interrupt_after,
                step.resume,
            )
            for step in task.steps
        )

    def preset(self, setup: Setup, condition: Condition, track: str) -> Preset:
        return Preset()

    def referee(self, setup: Setup, condition: Condition, limits: Limits) -> Referee:
        return lambda call: None

    def stand_in(self, setup: Setup) -> "httpx.AsyncBaseTransport | None":
        """Answers in place of the search endpoint (`POST http://search.invalid/messages`) and of the whole web."""
        return None

    def play_inputs(self, setup: Setup, condition: Condition) -> JsonValue:
        """What `referee` and `stand_in` read beyond the limits. It is part of each segment's key."""
        return None

    def stages(self, setup: Setup, task: Task) -> tuple[Stage, ...]:
        return ()

    def settings(self, setup: Setup) -> dict[str, str | float | bool]:
        """What `compare` and `doubts` need of the spec. It is kept in the manifest and published."""
        return {}

    def compare(self, manifest: Manifest, row: Row, baseline: Sequence[Row]) -> Outcome | None:
        """A trial against C0's trials of the same task; None if they cannot be compared. Reads only public fields."""
        grades = {"fail": 0, "partial": 1, "pass": 2}
        theirs = [grades[other.verdict] for other in baseline if other.verdict in grades]
        if row.verdict not in grades or not theirs:
            return None
        gap = grades[row.verdict] - min(theirs)
        return "win" if gap > 0 else "loss" if gap < 0 else "tie"

    def doubts(self, manifest: Manifest, rows: Sequence[Row]) -> list[str]:
        """Why one track's rows are invalid as a comparison, such as drift. Reads only public fields."""
        return []

    @abstractmethod
    def reference(self, condition: Condition) -> Brain:
        """The reference model's part. It sees only requests."""

    @abstractmethod
    def score(self, case: Case) -> Score:
        """Pure. It may read the task, and the benchmark less its tasks. Not called if a segment has a `failure`.

        The caller fills in the costs. After a turn with a `breach` the later steps were not played.
        """
