"""`dsheval apply`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dsheval.cli import options
from dsheval.cli.output import emit, out
from dsheval.errors import Exit
from dsheval.text import one_line

if TYPE_CHECKING:
    from dsheval.run.apply import Applied, Applying

MAX_FAULTS_SHOWN = 10


@click.command()
@options.file_argument
@options.run_option
@options.task_option
@options.plugin_option
@options.records_option
@options.sandbox_option
@options.jobs_option
@options.new_batch_option
@click.option("--frozen", is_flag=True, help="Refuse to lock anything that is not locked yet.")
@click.option("--admit-only", is_flag=True, help="Install and boot each plugin, and call no model.")
@click.option("--cluster", metavar="ADDRESS", help="Run the trials on the workers of this Dask scheduler.")
@click.option("--detach", is_flag=True, help="Carry on in the background; follow it with `dsheval status`.")
@options.yes_option
@options.json_option
def command(
    file: Path,
    run: str | None,
    tasks: tuple[str, ...],
    plugins: tuple[str, ...],
    detach: bool,
    yes: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Do what is missing, then print the result."""
    from dsheval.cli.planning import load_setup
    from dsheval.run.apply import Applying, Options

    applying = Applying(load_setup(file, run, tasks, plugins), Options(progress=True, **settings))
    applied = applying.idle()
    if applied is None:
        from dsheval.cli.running import run_detached, run_here

        if detach:
            return run_detached(applying, yes, as_json)
        applied = run_here(applying, yes)
    _tell(applying, applied, as_json)
    if not applied.complete:
        sys.exit(Exit.UNDONE)
    if applied.summary and applied.summary.gates_failed:
        sys.exit(Exit.FAILED)


def _tell(applying: "Applying", applied: "Applied", as_json: bool) -> None:
    ran = sum(applied.ran.values())
    admissions = _admissions(applying, applied) if ran or applying.options.admit_only else {}
    if as_json:
        emit(
            {
                "run": applied.manifest.run,
                "batch": applied.manifest.batch,
                "sandbox": applied.manifest.sandbox or None,
                "steps": {"ran": ran, "reused": applied.reused, "undone": applied.undone},
                "ran": applied.ran,
                "faults": applied.faults,
                "stopped": applied.stopped or None,
                "summary": applied.summary and applied.summary.model_dump(mode="json"),
            }
            | ({"admitted": admissions} if applying.options.admit_only else {})
        )
    elif applied.summary:
        from dsheval.report.terminal import render

        out().print(render(applied.summary))
        click.echo(f"Steps: {ran:,} ran, {applied.reused:,} reused. Records: {applying.options.records}")
    else:
        for name, tools in admissions.items():
            click.echo(f"{name}: " + ("not admitted" if tools is None else f"admitted, with {len(tools)} tools"))
    _tell_faults(applied)


def _admissions(applying: "Applying", applied: "Applied") -> dict[str, list[str] | None]:
    """Each plugin's tools. Also prints what the admissions warn of."""
    from dsheval.records.results import Results
    from dsheval.records.store import open_store

    with open_store(applying.options.records) as store:
        results = Results(store, applied.manifest)
        found = {condition.name: results.admission(condition.name) for condition in applied.manifest.conditions}
    for warning in dict.fromkeys(text for admission in found.values() if admission for text in admission.warnings):
        click.echo(f"warning: {one_line(warning, 1000)}", err=True)
    return {p.name: list(admission.tools) if (admission := found[p.name]) else None for p in applying.setup.plugins}


def _tell_faults(applied: "Applied") -> None:
    for fault, count in list(applied.faults.items())[:MAX_FAULTS_SHOWN]:
        click.echo(f"error: {one_line(fault, 1500)}" + (f" ({count:,} steps)" if count > 1 else ""), err=True)
    if applied.stopped:
        click.echo(f"error: {applied.stopped}", err=True)
    if applied.undone:
        click.echo(f"{applied.undone:,} steps are undone; apply again to retry them.", err=True)
