"""Runs: one benchmark, measured under several conditions."""

from pathlib import Path
from typing import Literal

from pydantic import NonNegativeFloat, PositiveInt

from dsheval.spec.base import Document, Name, Part
from dsheval.spec.plugin import Track
from dsheval.spec.ranking import Gate
from dsheval.spec.web import WebRun

Control = Literal["in-context", "closed-book"]


class Budget(Part):
    tokens: PositiveInt
    """Input and output tokens of a batch, the judge's included. Once they are spent, no call starts."""


class Run(Document, WebRun):
    kind: Literal["Run"] = "Run"
    benchmark: Name
    plugins: tuple[Name, ...] = ()
    """C0, the baseline without a plugin, is always added."""
    plugins_from: Path | None = None
    """A Top100 rankings file. It selects entries of the catalog and adds nothing else."""
    controls: tuple[Control, ...] = ()
    """`in-context` (memory) gives the facts with the question; `closed-book` (search) has no tools."""
    tracks: tuple[Track, ...] = ()
    """Passive and guided for the memory protocol if empty. The other protocols have only `default`."""
    patches: tuple[Name, ...] = ()
    """Patches for every condition, C0 included."""
    host: Name = "dsh-0.1.5"
    model: Name = "reference"
    judge: Name | None = None
    tasks: tuple[str, ...] = ()
    """The ids of the tasks to run; all if empty."""
    sample: PositiveInt | None = None
    """Run only so many tasks, drawn from the seed."""
    seed: int = 0
    repeats: PositiveInt = 1
    settle_seconds: NonNegativeFloat = 0
    """Idle time before a restart, the same for every condition."""
    budget: Budget | None = None
    """Required unless the model is `reference` and there is no judge."""
    gates: tuple[Gate, ...] = ()
