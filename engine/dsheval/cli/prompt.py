"""`dsheval prompt`."""

from pathlib import Path

import click

from dsheval.cli import options
from dsheval.cli.output import emit
from dsheval.errors import BadInput
from dsheval.text import printable

_DO = {
    "say": "Send this, and wait for the reply:",
    "ask": "Send this, and keep the answer:",
    "new-session": "Open a new session.",
    "restart": "Quit DSH, start it again and open a new session.",
    "crash": "Kill DSH with kill -9, start it again and open a new session.",
    "switch-workspace": "Open a new session in another, empty workspace.",
}


@click.command()
@options.file_argument
@click.argument("task")
@click.option("--track", help="The Run's first track by default.")
@options.run_option
@options.json_option
def command(file: Path, task: str, track: str | None, run: str | None, as_json: bool) -> None:
    """Print a task's messages, to play it by hand in your own DSH. Expected answers are not shown."""
    from dsheval.protocols import protocol_named
    from dsheval.run.manual import load_for_manual, tasks_of
    from dsheval.spec.hints import unknown

    setup = load_for_manual(file, run)
    tasks, tracks = tasks_of(setup), setup.conditions[0].tracks
    for what, name, known in (("task", task, list(tasks)), ("track", track or tracks[0], list(tracks))):
        if name not in known:
            raise BadInput(unknown(what, name, known))
    moves = protocol_named(setup.benchmark.protocol).script(setup, tasks[task], track or tracks[0], None)
    if as_json:
        return emit({"task": task, "steps": [{"kind": move.kind, "text": move.text} for move in moves]})
    for number, move in enumerate(moves, 1):
        click.echo(f"{number}. {_DO[move.kind]}\n" + (f"\n{printable(move.text)}\n" if move.text else ""))
