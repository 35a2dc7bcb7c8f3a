"""`dsheval score`."""

from pathlib import Path

import click

from dsheval.cli import options
from dsheval.cli.results import print_rows


@click.command()
@options.file_argument
@click.option(
    "--answers",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help='JSON Lines, each {"task": ..., "answer": ...}.',
)
@options.run_option
@options.json_option
def command(file: Path, answers: Path, run: str | None, as_json: bool) -> None:
    """Score answers that were collected by hand. It uses the rules alone, and records nothing."""
    from dsheval.run.manual import load_for_manual, score_answers

    rows = score_answers(load_for_manual(file, run), answers)
    print_rows(rows, as_json)
    click.echo(f"{sum(row.verdict == 'pass' for row in rows):,} of {len(rows):,} passed.", err=True)
