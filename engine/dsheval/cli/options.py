"""The arguments and options that commands share."""

from pathlib import Path

import click

file_argument = click.argument("file", type=click.Path(path_type=Path))
run_option = click.option("--run", metavar="NAME", help="The Run, if the file holds several.")
records_option = click.option(
    "--records",
    type=click.Path(file_okay=False, path_type=Path),
    default="records",
    show_default=True,
    help="The records folder.",
)
batch_option = click.option("--batch", type=click.IntRange(min=1), help="An earlier batch; the newest by default.")
new_batch_option = click.option("--new-batch", is_flag=True, help="Measure everything again, keeping the old records.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON on standard output.")
sandbox_option = click.option(
    "--sandbox",
    type=click.Choice(["docker", "bwrap"]),
    help="The back end. By default the batch's own, else Docker where an engine answers, else bubblewrap.",
)
jobs_option = click.option("--jobs", type=click.IntRange(min=1), help="The most trials at a time.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask first. Unattended, DSHEVAL_EXECUTE=1 is needed too.")
task_option = click.option(
    "--task", "tasks", multiple=True, metavar="ID", help="Only these tasks; repeat or use commas."
)
plugin_option = click.option("--plugin", "plugins", multiple=True, metavar="NAME", help="These plugins instead.")


def listed(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(item.strip() for value in values for item in value.split(",") if item.strip())
