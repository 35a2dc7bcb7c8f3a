"""Running an apply from a terminal: consent, signals, and the background."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Awaitable, Callable
from typing import TypeVar

import click

from dsheval.cli.consent import require_consent
from dsheval.cli.output import emit
from dsheval.cli.planning import outline, tell
from dsheval.cli.progress import Progress
from dsheval.plan.permissions import needs_consent, permissions
from dsheval.run.apply import Applied, Applying

T = TypeVar("T")


def agree(applying: Applying, yes: bool) -> None:
    granted = permissions(applying.setup)
    if applying.options.admit_only:  # No model is called, so only what the plugins get counts.
        granted = [permission for permission in granted if "://" not in permission.to]
    calls_out = not applying.draft.tasks_known or any(step.kind != "score" for step in applying.pending)
    if calls_out and needs_consent(granted):
        require_consent([*tell(outline(applying.draft, applying.pending, applying.spent)), ""], yes)


def run_here(applying: Applying, yes: bool) -> Applied:
    agree(applying, yes)
    with Progress() as progress:
        return until_interrupted(lambda: applying.run(progress))


def until_interrupted(start: Callable[[], Awaitable[T]]) -> T:
    """Only the first signal counts, so that a second cannot cut the cleaning up short."""

    async def run() -> T:
        task, loop = asyncio.current_task(), asyncio.get_running_loop()
        assert task
        hangup = [] if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else [signal.SIGHUP]  # as under nohup
        for number in (signal.SIGINT, signal.SIGTERM, *hangup):
            loop.add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        return await start()

    try:
        return asyncio.run(run())
    except asyncio.CancelledError:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        raise click.Abort from None


def run_detached(applying: Applying, yes: bool, as_json: bool) -> None:
    from dsheval.run.conduct import check_variables

    agree(applying, yes)
    check_variables(applying)
    applying.options.records.mkdir(parents=True, exist_ok=True)
    path = applying.options.records / f"{applying.setup.run.name}.out"
    arguments = [argument for argument in sys.argv[1:] if argument != "--detach"]
    with path.open("ab") as output:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "dsheval", arguments[0], "--yes", *arguments[1:]],
            env=os.environ | {"DSHEVAL_EXECUTE": "1"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    if as_json:
        emit({"run": applying.setup.run.name, "pid": child.pid, "output": str(path)})
    else:
        click.echo(f"Running as process {child.pid}, with its output in {path}. Follow it with `dsheval status`.")
