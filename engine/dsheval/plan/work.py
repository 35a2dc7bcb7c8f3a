"""What each kind of step is to do. Plain values, so that they can travel to another machine."""

from dataclasses import dataclass

from dsheval.host.preset import Move, Preset
from dsheval.protocols.base import Stage
from dsheval.spec.setup import Condition
from dsheval.spec.task import Limits, Task


@dataclass(frozen=True, slots=True)
class Admit:
    condition: Condition
    preset: Preset


@dataclass(frozen=True, slots=True)
class Part:
    """The moves of one life of DSH. The last is a `restart` or `crash` unless the task ends there."""

    moves: tuple[Move, ...]
    digest: str
    session: int  # the number of its first session
    workspace: int  # and of the workspace in which it begins


@dataclass(frozen=True, slots=True)
class Play:
    stage: Admit
    part: Part
    limits: Limits
    parent: str | None  # the key of the segment from whose state it starts


@dataclass(frozen=True, slots=True)
class Assess:
    """One stage of a trial, or its score if there is no `stage`."""

    condition: Condition
    track: str
    task: Task
    segments: tuple[str, ...]
    earlier: dict[str, str]  # the keys of the stages before it, by name
    stage: Stage | None = None
