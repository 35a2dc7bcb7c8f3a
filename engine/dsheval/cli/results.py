"""`dsheval results`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dsheval.cli import options
from dsheval.cli.output import emit
from dsheval.text import one_line

if TYPE_CHECKING:
    from dsheval.records.score import Row


@click.command()
@options.file_argument
@options.run_option
@options.records_option
@options.batch_option
@options.json_option
def command(file: Path, run: str | None, records: Path, batch: int | None, as_json: bool) -> None:
    """List a Run's trials, one a line, as of its last apply."""
    from dsheval.cli.reading import NotApplied, open_results

    try:
        with open_results(file, run, records, batch) as results:
            rows = results.rows()
    except NotApplied as nothing:
        return click.echo(str(nothing), err=True)
    print_rows(rows, as_json)
    if undone := len(results.manifest.trials) - len(rows):
        click.echo(f"{undone:,} more trials are still to do.", err=True)


def print_rows(rows: Sequence["Row"], as_json: bool) -> None:
    if as_json:
        for row in rows:
            emit(row.model_dump(mode="json"))
        return
    # A rich table takes a millisecond a row, and there may be tens of thousands.
    from rich.cells import cell_len, set_cell_size

    table = [("Condition", "Track", "Task", "Repeat", "Verdict", "Cause", "Answer")]
    for row in rows:
        said = one_line(row.reason, 200) if row.verdict == "error" else one_line(row.answer, 70)
        name = f"{row.condition} {row.bracket}".strip()
        table.append((name, row.track, one_line(row.task, 40), str(row.repeat), row.verdict, row.cause, said))
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    click.echo("\n".join("  ".join([*map(set_cell_size, line[:-1], widths), line[-1]]).rstrip() for line in table))
