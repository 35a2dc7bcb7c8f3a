"""`dsheval plan`."""

from pathlib import Path

import click

from dsheval.cli import options
from dsheval.cli.output import emit


@click.command()
@options.file_argument
@options.run_option
@options.task_option
@options.plugin_option
@options.records_option
@options.sandbox_option
@options.new_batch_option
@options.json_option
def command(
    file: Path,
    run: str | None,
    tasks: tuple[str, ...],
    plugins: tuple[str, ...],
    records: Path,
    sandbox: str | None,
    new_batch: bool,
    as_json: bool,
) -> None:
    """Show what would run and what is reused, the budget, and each key, host and build script that is allowed.

    It starts no process and opens no connection.
    """
    from dsheval.cli.planning import load_setup, outline, tell
    from dsheval.run.apply import Applying, Options

    applying = Applying(load_setup(file, run, tasks, plugins), Options(records, sandbox, new_batch=new_batch))
    plan = outline(applying.draft, applying.pending, applying.spent)
    if as_json:
        emit(plan)
    else:
        click.echo("\n".join(tell(plan)))
