"""A manifest with its rows and summary: all that a report needs but the transcripts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from operator import attrgetter

from dsheval.records.manifest import Manifest, Origin, PlannedTrial
from dsheval.records.score import Row
from dsheval.report.summary import Summary, summarise

_identity = attrgetter("condition", "track", "task", "repeat", "bracket", "cohort")


@dataclass(frozen=True)
class Measured:
    manifest: Manifest
    rows: Sequence[Row]

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.manifest, self.rows)

    @cached_property
    def trials(self) -> list[tuple[PlannedTrial, Row | None]]:
        """Every planned trial; one that is undone has no row."""
        rows = {_identity(row): row for row in self.rows}
        return [(trial, rows.get(_identity(trial))) for trial in self.manifest.trials]

    @property
    def origins(self) -> list[Origin]:
        plugins = [info.origin for info in self.manifest.conditions if info.origin]
        return list(dict.fromkeys((*plugins, *self.manifest.origins)))

    @cached_property
    def days(self) -> str:
        """The UTC dates of the first and the last trial."""
        times = [row.measured for row in self.rows if row.measured]
        ends = (min(times), max(times)) if times else ()
        return " – ".join(dict.fromkeys(f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d}" for time in ends))
