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
    starter = (STARTERS / f"{protocol}.yaml").read_bytes()
    file = folder / "dsheval.yaml"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as new:
            new.write(starter)
    except FileExistsError:
        raise BadInput(Problem("this file exists and was left as it is; name another folder", Place(file))) from None
    except OSError as error:
        raise BadInput(Problem(f"cannot be written: {error.strerror}", Place(file))) from None
    if as_json:
        emit({"file": str(file), "protocol": protocol})
    else:
        click.echo(printable(f"Wrote {file}. Run it with:\n  dsheval apply {shlex.quote(str(file))}"))
