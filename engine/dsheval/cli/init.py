import os
import shlex
from pathlib import Path

import click

from dsheval.cli.options import json_option
from dsheval.cli.output import emit
from dsheval.errors import BadInput, Place, Problem
from dsheval.text import printable

STARTERS = Path(__file__).parents[1] / "spec" / "starters"


@click.command("init")
@click.argument("folder", metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path), default=".")
@click.option(
    "--protocol",
    type=click.Choice(["memory", "search", "research", "chat"]),
    default="memory",
    show_default=True,
    help="What the starter measures.",
)
@json_option
def command(folder: Path, protocol: str, as_json: bool) -> None:
    """Write a starter dsheval.yaml that applies as it is, with no key. It never overwrites a file."""
    file = folder / "dsheval.yaml"
    copies = {file: STARTERS / f"{protocol}.yaml"}
    if protocol in ("search", "research"):
        copies[folder / "pages.jsonl"] = STARTERS / "pages.jsonl"
    if taken := next(filter(os.path.lexists, copies), None):
        raise BadInput(Problem("this file exists and was left as it is; name another folder", Place(taken)))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, starter in copies.items():
            with path.open("xb") as new:
                new.write(starter.read_bytes())
    except OSError as error:
        raise BadInput(Problem(f"cannot be written: {error.strerror}", Place(folder))) from None
    if as_json:
        emit({"file": str(file), "protocol": protocol})
    else:
        click.echo(printable(f"Wrote {file}. Run it with:\n  dsheval apply {shlex.quote(str(file))}"))
