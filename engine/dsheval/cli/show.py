"""`dsheval show`."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dsheval.cli import options
from dsheval.cli.output import emit
from dsheval.errors import BadInput
from dsheval.text import printable, shorten

if TYPE_CHECKING:
    from dsheval.records.manifest import PlannedTrial
    from dsheval.records.results import Story
    from dsheval.records.transcript import Segment, Turn

SHOWN = 600


@click.command()
@options.file_argument
@click.argument("task")
@click.option("--condition", "--plugin", "condition", metavar="NAME", help="Only this plugin, or C0.")
@click.option("--track", help="Only this track.")
@click.option("--repeat", type=click.IntRange(min=1), help="Only this repeat.")
@click.option("--full", is_flag=True, help="Shorten nothing, and add what the model was shown.")
@options.run_option
@options.records_option
@options.batch_option
@options.json_option
def command(
    file: Path, task: str, full: bool, run: str | None, records: Path, batch: int | None, as_json: bool, **only: object
) -> None:
    """Tell the whole story of a task's trials: messages, tool calls, injected context, checks and costs."""
    from dsheval.cli.reading import open_results
    from dsheval.spec.hints import unknown

    with open_results(file, run, records, batch) as results:
        trials = list(results.manifest.trials)
        for field, value in {"task": task, **only}.items():
            known = {str(getattr(trial, field)) for trial in trials}
            trials = [trial for trial in trials if value in (None, getattr(trial, field))]
            if not trials:
                raise BadInput(unknown(field, str(value), sorted(known)))
        for trial in trials:
            story = results.story(trial)
            if as_json:
                emit(_document(trial, story) | {"batch": results.manifest.batch})
            else:
                click.echo("\n".join(_indent(line, full) for line in _lines(trial, story, full)) + "\n")


def _document(trial: "PlannedTrial", story: "Story") -> dict[str, object]:
    return (story.row or trial).model_dump(mode="json") | {
        "segments": [segment.model_dump(mode="json") for segment in story.segments.values()],
        "stages": story.stages,
        "faults": [attempt._asdict() for attempt in story.faults],
    }


def _indent(line: str, full: bool) -> str:
    """Later lines of a text are set in, so that none can pass for a line of ours."""
    return printable(line if full else shorten(line, SHOWN)).replace("\n", "\n      | ")


def _lines(trial: "PlannedTrial", story: "Story", full: bool) -> Iterator[str]:
    row = story.row
    name = f"{trial.condition} {trial.bracket}".strip()
    yield f"{trial.task}: {name}, {trial.track}, repeat {trial.repeat}: {row.verdict if row else 'not done'}"
    if trial.origin:
        yield f"  origin: {trial.origin}"
    for segment in story.segments.values():
        yield from _segment(segment, full)
    for stage, found in story.stages.items():
        yield from [f"  {stage}: {json.dumps(found, ensure_ascii=False)}"] if found else ()
    for attempt in story.faults:
        yield f"  faulted attempt of {attempt.kind} at {_time(attempt.ended)}: {attempt.fault}"
    if row is None:
        return
    for check in row.checks:
        yield f"  check {check.name}: {({True: 'held', False: 'failed', None: 'open'})[check.held]}. {check.detail}"
    facts = {
        "reason": row.reason,
        "cause": row.cause,
        "flags": ", ".join(row.flags),
        "metrics": ", ".join(f"{name} {value:.3g}" for name, value in row.metrics.items() if value is not None),
        "measured": row.measured and _time(row.measured),
    }
    yield from (f"  {label}: {value}" for label, value in facts.items() if value)


def _segment(segment: "Segment", full: bool) -> Iterator[str]:
    if segment.boot_seconds:
        yield f"  cold boot, {segment.boot_seconds:.1f} s"
    for turn in segment.turns:
        yield from _turn(turn, full)
    if segment.idle_calls:
        tokens = sum(call.usage.total for call in segment.idle_calls)
        yield f"  outside the turns: {len(segment.idle_calls)} model calls, {tokens:,} tokens"
    for request in segment.requests:
        yield f"  request to {request.host}: {f'refused, {request.refused}' if request.refused else 'allowed'}"
    facts = {
        "wrote": ", ".join(segment.written),
        "barriers": "; ".join(segment.barriers),
        "failure": segment.failure,
        "DSH's log": segment.log.strip(),
    }
    yield from (f"  {label}: {value}" for label, value in facts.items() if value)


def _turn(turn: "Turn", full: bool) -> Iterator[str]:
    seat = f" ({turn.session}{', resumed' if turn.resumed else ''}, {turn.workspace})" if turn.session else ""
    yield f"  {turn.kind}{seat}: {turn.text}"
    for injection in turn.injections:
        yield f"    injected by {injection.source}: {injection.text}"
    for call in turn.tool_calls:
        yield f"    call {call.name} {json.dumps(call.arguments, ensure_ascii=False)}"
        yield f"      {'refused' if call.refused else 'failed' if call.failed else 'result'}: {call.result}"
    if full and turn.context:
        yield f"    the model was shown: {turn.context}"
    yield f"    answer: {turn.answer}"
    tokens = sum(call.usage.total for call in turn.model_calls)
    end = f"passed the limit {turn.breach}" if turn.breach else turn.end
    yield f"    {end}; {turn.seconds:.1f} s, {len(turn.model_calls)} model calls, {tokens:,} tokens"


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
