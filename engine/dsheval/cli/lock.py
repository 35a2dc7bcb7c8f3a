"""`dsheval lock`."""

from pathlib import Path

import click

from dsheval.cli.consent import require_consent
from dsheval.cli.options import file_argument, json_option, listed, run_option, yes_option
from dsheval.cli.output import emit
from dsheval.errors import Exit
from dsheval.text import printable


@click.command()
@file_argument
@click.option("--upgrade", multiple=True, metavar="NAME", help="Resolve this source afresh, and show what changed.")
@click.option("--prune", is_flag=True, help="Drop the entries that FILE does not use.")
@run_option
@yes_option
@json_option
def command(file: Path, upgrade: tuple[str, ...], prune: bool, run: str | None, yes: bool, as_json: bool) -> None:
    """Write dsheval.lock beside the spec. No downloaded source's digest changes without --upgrade."""
    from dataclasses import asdict

    from dsheval.sources.relock import relock
    from dsheval.spec.load import load

    lock_file, outcomes = relock(
        load(file), run, listed(upgrade), lambda lines: require_consent(lines, yes), prune=prune
    )
    if as_json:
        emit({"lock": str(lock_file), "sources": [asdict(outcome) for outcome in outcomes]})
    for outcome in outcomes:
        if outcome.state == "failed":
            click.echo(printable(f"error: {outcome.name}: {outcome.error}"), err=True)
        elif not as_json:
            head = f"{outcome.state:<10}{outcome.role:<8}{outcome.name} {outcome.version}  {outcome.digest[:12]}"
            click.echo(printable("\n    ".join([head, *outcome.changes])))
    if not as_json:
        click.echo(printable(f"Lock: {lock_file}" + ("" if outcomes else f" ({file} has no source to lock)")))
    raise SystemExit(max((outcome.code for outcome in outcomes), default=Exit.DONE))
