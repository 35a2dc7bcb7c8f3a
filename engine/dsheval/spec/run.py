"""Runs: one benchmark, measured under several conditions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from dsheval.spec.base import Document, Misfit, Name, Part, repeats
from dsheval.spec.limits import MOST_REPEATS
from dsheval.spec.memory import MemoryRun
from dsheval.spec.plugin import Track
from dsheval.spec.ranking import Gate
from dsheval.spec.web import WebRun

Control = Literal["in-context", "closed-book"]
DEFAULT_HOST = "dsh-0.1.5"


class Budget(Part):
    """The most that a Run may spend."""

    tokens: PositiveInt
    """Input and output tokens of a batch, the judge's included. Once they are spent, no call starts."""


class Run(Document, MemoryRun, WebRun):
    """One benchmark, measured with each plugin and with none."""

    kind: Literal["Run"] = "Run"
    benchmark: Name
    """The Benchmark to run."""
    plugins: tuple[Name, ...] = ()
    """The Plugins to measure, each alone. C0, the baseline without a plugin, is always added."""
    plugins_from: Path | None = None
    """A Top100 rankings file. It selects entries of the catalog and adds nothing else."""
    controls: tuple[Control, ...] = ()
    """`in-context` (memory) gives the facts with the question; `closed-book` (search) has no tools."""
    tracks: tuple[Track, ...] = ()
    """Passive and guided for the memory protocol if empty. The other protocols always run their one, `default`."""
    patches: tuple[Name, ...] = ()
    """Patches for every condition, C0 included."""
    host: Name = DEFAULT_HOST
    """The Host, which is a version of DSH."""
    model: Name = "reference"
    """The Model that drives DSH. `reference` is built in and needs no key."""
    judge: Name | None = None
    """The Model that grades what the rules cannot decide."""
    tasks: tuple[str, ...] = ()
    """The ids of the tasks to run; all if empty."""
    sample: PositiveInt | None = None
    """Run only so many tasks, drawn from the seed."""
    seed: int = 0
    """Decides drawn facts, samples and orders."""
    repeats: int = Field(1, ge=1, le=MOST_REPEATS)
    """How often each task is played."""
    settle_seconds: NonNegativeFloat = 0
    """Idle time before a restart, the same for every condition."""
    budget: Budget | None = None
    """Required unless the model is `reference`."""
    gates: tuple[Gate, ...] = ()
    """What the results must meet; `apply` exits with 1 if they do not."""

    def misfits(self) -> Iterator[Misfit]:
        for key in "plugins", "controls", "tracks", "patches", "tasks":
            for index, _, name in repeats(getattr(self, key)):
                yield Misfit(f"`{name}` is in `{key}` twice; remove one", key, index)
        if "tasks" in self.model_fields_set and not self.tasks:
            yield Misfit("`tasks` selects no task; list some ids, or remove the key to run all", "tasks")
