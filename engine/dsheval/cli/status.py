"""`dsheval status`."""

from collections import Counter
from pathlib import Path

import click

from dsheval.cli import options
from dsheval.cli.output import emit
from dsheval.text import one_line


@click.command()
@options.file_argument
@options.run_option
@options.records_option
@options.batch_option
@options.json_option
def command(file: Path, run: str | None, records: Path, batch: int | None, as_json: bool) -> None:
    """Show how far a Run has come, and whether an apply is at work on it."""
    from dsheval.cli.reading import NotApplied, open_results
    from dsheval.records.busy import is_busy

    try:
        with open_results(file, run, records, batch) as results:
            manifest, spent = results.manifest, results.spent()
            states = [(trial.condition, *results.state(trial)) for trial in manifest.trials]
    except NotApplied as nothing:
        return emit({"state": "not-applied"}) if as_json else click.echo(str(nothing))
    conditions = {c.name: dict.fromkeys(("scored", "error", "undone"), 0) for c in manifest.conditions}
    for name, state, _ in states:
        conditions[name][state] += 1
    totals = Counter(state for _, state, _ in states)
    faults = Counter(fault for _, _, fault in states if fault)
    state = (
        "done" if totals["scored"] == len(states) else "running" if is_busy(records, manifest.model) else "unfinished"
    )
    if as_json:
        counts = {"trials": len(states)} | {name: totals[name] for name in ("scored", "error", "undone")}
        spending = {"tokens": spent, "budget": manifest.budget}
        return emit(
            {"run": manifest.run, "batch": manifest.batch, "state": state}
            | counts
            | spending
            | {"conditions": conditions, "faults": faults}
        )
    click.echo(f"Run {manifest.run}, batch {manifest.batch}: {state}, {totals['scored']:,} of {len(states):,} scored")
    for name, count in conditions.items():
        click.echo(f"  {name}: {count['scored']:,} scored, {count['error']:,} errors, {count['undone']:,} undone")
    click.echo(f"Tokens: {spent:,}" + (f" of {manifest.budget:,}" if manifest.budget else ""))
    for fault, times in faults.most_common(5):
        click.echo(f"Fault in {times:,} trials: {one_line(fault, 500)}")
