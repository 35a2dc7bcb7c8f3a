"""A Run with every name resolved."""

from dataclasses import dataclass
from pathlib import Path

from dsheval.errors import Place
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.model import Model
from dsheval.spec.plugin import Host, Patch, Plugin, Track
from dsheval.spec.run import Control, Run

BASELINE = "C0"
CONTROL_NAMES: dict[Control, str] = {"closed-book": "C1", "in-context": "ceiling"}


@dataclass(frozen=True)
class Rows:
    """A Patch, with the place of the first line of its rows."""

    patch: Patch
    place: Place


@dataclass(frozen=True)
class Condition:
    """C0, a control or one plugin."""

    name: str
    tracks: tuple[Track, ...]
    patches: tuple[Rows, ...] = ()  # the Run's, then the plugin's
    plugin: Plugin | None = None
    control: Control | None = None


@dataclass(frozen=True)
class Setup:
    """Every path in it is absolute, and the benchmark's `tasks` hold those of `tasksFrom` too."""

    file: Path
    run: Run
    benchmark: Benchmark
    host: Host
    model: Model
    judge: Model | None
    conditions: tuple[Condition, ...]  # C0, the controls, then the plugins

    @property
    def plugins(self) -> tuple[Plugin, ...]:
        return tuple(c.plugin for c in self.conditions if c.plugin)
