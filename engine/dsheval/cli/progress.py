"""An apply's progress on standard error: live in a terminal, plain lines elsewhere."""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Self

import click

from dsheval.cli.output import err
from dsheval.gateway.budget import Meter
from dsheval.plan.graph import Step
from dsheval.run.apply import Onlooker

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

LINE_SECONDS = 10


class Progress(Onlooker):
    def __init__(self) -> None:
        self._live: Live | None = None
        self._meter = Meter()
        self._trials: Counter[str] = Counter()
        self._ended: Counter[str] = Counter()
        self._undone: Counter[str] = Counter()
        self._fetches = self._segments = self._played = 0
        self._began = self._told = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def waiting(self) -> None:
        click.echo("Waiting for another apply that uses this model and these records.", err=True)

    def begin(self, pending: Sequence[Step], meter: Meter) -> None:
        kinds = Counter(step.kind for step in pending)
        self._meter, self._fetches, self._segments = meter, kinds["fetch"], kinds["segment"]
        self._trials = Counter(step.condition for step in pending if step.kind == "score")
        self._show()

    def step_ended(self, step: Step, fault: str) -> None:
        if step.kind == "fetch":
            self._fetches -= 1
            self._show()
        elif step.kind == "segment":
            self._played += 1
        elif step.kind == "score":
            self._ended[step.condition] += 1
            self._undone[step.condition] += bool(fault)
        if not self._live and not self._fetches and time.monotonic() - self._told > LINE_SECONDS:
            self._line()

    def _show(self) -> None:
        """Downloads draw their own bars, so this starts when they have ended."""
        if self._fetches or not self._segments:
            return
        self._began = time.monotonic()
        if sys.stderr.isatty():
            from rich.live import Live

            self._live = Live(console=err(), get_renderable=self._view, transient=True, redirect_stdout=False)
            self._live.start()
        else:
            self._line()

    def _line(self) -> None:
        self._told = time.monotonic()
        counts = ", ".join(f"{name} {self._count(name)}" for name in self._trials)
        click.echo(f"Trials: {counts}; {self._footer()}", err=True)

    def _view(self) -> "RenderableType":
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        table = Table.grid(padding=(0, 2))
        for name, total in self._trials.items():
            table.add_row(Text(name), ProgressBar(total, self._ended[name], width=30), self._count(name))
        return Group(table, Text(self._footer(), style="dim"))

    def _count(self, name: str) -> str:
        undone = f" ({self._undone[name]:,} undone)" if self._undone[name] else ""
        return f"{self._ended[name]:,}/{self._trials[name]:,}{undone}"

    def _footer(self) -> str:
        text = f"{self._meter.spent:,}{f' of {self._meter.limit:,}' if self._meter.limit else ''} tokens"
        if not self._played:
            return text
        left = (time.monotonic() - self._began) * (self._segments - self._played) / self._played
        return f"{text}; about {timedelta(seconds=round(left))} left"
