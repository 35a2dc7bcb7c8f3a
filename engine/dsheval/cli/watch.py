"""`dsheval watch`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dsheval.cli.consent import require_consent
from dsheval.cli.options import file_argument, json_option, records_option, yes_option
from dsheval.cli.output import emit, err, out
from dsheval.errors import Exit, Fault
from dsheval.text import printable

if TYPE_CHECKING:
    from dsheval.watch.entries import Drawing, Exam
    from dsheval.watch.history import History
    from dsheval.watch.lineup import Lineup

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@file_argument
@click.option("--watch", "name", metavar="NAME", help="The Watch, if the file holds more than one.")
@click.option("--once", is_flag=True, help="Run one round and exit, with 3 if a model faulted.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="The board's port; by default 8765, or any if that is taken."
)
@click.option("--import", "source", type=_FOLDER, help="Copy a pelican-watch folder in as its own series, and exit.")
@records_option
@json_option
@yes_option
def command(
    file: Path,
    name: str | None,
    once: bool,
    port: int | None,
    source: Path | None,
    records: Path,
    as_json: bool,
    yes: bool,
) -> None:
    """Ask models for the same drawing on a timer, and show the answers side by side."""
    from dsheval.spec.load import load
    from dsheval.spec.watch import Watch
    from dsheval.watch.history import History

    if once + (port is not None) + (source is not None) > 1:
        raise click.UsageError("--once, --port and --import exclude each other")
    project = load(file)
    watch = project.only(Watch, name)
    history = History(records, watch.name)
    if source:
        _import(source, history, as_json)
        return

    from dsheval.log import log_file, log_to
    from dsheval.watch.lineup import Lineup

    lineup = Lineup(project, watch, history.folder)
    _warn(lineup.warnings)
    require_consent(lineup.consent(once=once), yes)
    history.prepare()
    log_to(log_file(records))
    if once:
        _once(lineup, history, as_json)
    else:
        _board(lineup, history, port, as_json)


def _import(source: Path, history: "History", as_json: bool) -> None:
    from dsheval.watch.importer import import_folder

    tally = import_folder(source, history)
    _warn([f"skipped {reason}" for reason in tally.skipped])
    if as_json:
        emit({"imported": tally.added, "known": tally.known, "skipped": len(tally.skipped)})
    else:
        out().print(f"Imported {tally.added}, already known {tally.known}, skipped {len(tally.skipped)}.")


def _once(lineup: "Lineup", history: "History", as_json: bool) -> None:
    import asyncio

    from dsheval.watch.watcher import Watcher

    sound = []

    def tell(drawing: "Drawing", exam: "Exam | None") -> None:
        _tell(drawing, exam, history, as_json)
        sound.append(drawing.outcome != "error" and not (exam and exam.fault))

    watcher = Watcher(lineup, history, tell)
    asyncio.run(watcher.once())
    if watcher.problems:
        raise Fault(f"a result could not be recorded: {'; '.join(watcher.problems.values())}")
    if not all(sound):
        raise SystemExit(Exit.UNDONE)


def _board(lineup: "Lineup", history: "History", port: int | None, as_json: bool) -> None:
    import asyncio

    from dsheval.watch.serve import HOST, listening, serve
    from dsheval.watch.watcher import Watcher

    with listening(history.folder, port) as listener:
        watcher = Watcher(lineup, history, lambda drawing, exam: _tell(drawing, exam, history, as_json))
        url = f"http://{HOST}:{listener.getsockname()[1]}/"
        if as_json:
            emit({"url": url})
            sys.stdout.flush()
        else:
            out().print(f"The board is at {url} (Ctrl-C ends the watch)", soft_wrap=True)
        asyncio.run(serve(watcher, listener))


def _tell(drawing: "Drawing", exam: "Exam | None", history: "History", as_json: bool) -> None:
    from dsheval.watch.lines import json_line, text_line

    if as_json:
        emit(json_line(drawing, exam, history))
        sys.stdout.flush()
    else:
        out().print(printable(text_line(drawing, exam, history)), soft_wrap=True)


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        err().print(printable(f"warning: {warning}"), soft_wrap=True)
