"""From a manifest and its rows to the figures of a report. SciPy is loaded only when a summary is made."""

from collections import defaultdict
from collections.abc import Sequence

from dsheval.records.manifest import Manifest
from dsheval.records.score import Row, Trial
from dsheval.report.figures import Summary

__all__ = ["SUMMARY_VERSION", "Summary", "summarise"]

SUMMARY_VERSION = 4
"""Raise it whenever the same rows would give another summary."""


def summarise(manifest: Manifest, rows: Sequence[Row]) -> Summary:
    """A planned trial that has no row is undone."""
    from dsheval.protocols import protocol_named
    from dsheval.report import findings
    from dsheval.report.analysis import arms, comparisons, gates, tracks

    protocol = protocol_named(manifest.protocol)
    planned: dict[str, list[Trial]] = defaultdict(list)
    found: dict[str, list[Row]] = defaultdict(list)
    for trial in manifest.trials:
        planned[trial.track].append(trial)
    for row in rows:
        found[row.track].append(row)
    names = sorted({*planned, *found}, key=lambda track: (track != "passive", track))
    trials = {name: arms.split(manifest, planned[name], found[name]) for name in names}
    summaries = tuple(tracks.summarise_track(manifest, protocol, name, trials[name]) for name in names)
    return Summary(
        run=manifest.run,
        benchmark=manifest.benchmark,
        protocol=manifest.protocol,
        model=manifest.model,
        reference=manifest.reference,
        currency=manifest.prices.currency if manifest.prices else None,
        finding=findings.of_run(summaries),
        tracks=summaries,
        guidance=() if any(track.doubts for track in summaries) else comparisons.guidance(trials),
        gates=tuple(result for gate in manifest.gates for result in gates.judge(gate, summaries, trials)),
        missing=findings.missing(summaries),
        notes=findings.run_notes(manifest),
    )
