"""Reports for programs: CSV, JSON and JUnit."""

import json
from collections import defaultdict
from collections.abc import Iterator

from dsheval.records.score import Cost, Row, Trial
from dsheval.report.escape import csv_text
from dsheval.report.junit import Case, State, junit_xml
from dsheval.report.measured import Measured

JSON_FORMAT = 1
_STATES: dict[str, State] = {"pass": "passed", "partial": "failed", "fail": "failed", "error": "error"}
_GATE_STATES: dict[str, State] = {"passed": "passed", "failed": "failed", "inconclusive": "error"}


def as_csv(run: Measured, *, texts: bool = True) -> str:
    """A line for each planned trial. The costs are those of its question, as seeding is shared."""
    metrics = sorted({name for row in run.rows for name in row.metrics})
    prose = ["answer", "reason"] if texts else []
    headings = ["run", *Trial.model_fields, "verdict", "cause", "flags", *prose, *Cost.model_fields]
    headings += [f"metric_{name}" if name in headings else name for name in metrics]
    planned = list(Trial.model_fields)

    def lines() -> Iterator[list[object]]:
        for trial, row in run.trials:
            line = [run.manifest.run, *(getattr(trial, name) for name in planned), row.verdict if row else "undone"]
            if row:
                line += [row.cause, " ".join(row.flags), *(getattr(row, name) for name in prose)]
            if row and row.verdict != "error":
                line += [*row.asking.model_dump().values(), *map(row.metrics.get, metrics)]
            yield line + [None] * (len(headings) - len(line))

    return csv_text(headings, lines())


def as_json(run: Measured) -> str:
    report = {
        "format": JSON_FORMAT,
        "summary": run.summary.model_dump(mode="json"),
        "manifest": run.manifest.model_dump(mode="json", exclude={"trials"}),
        "trials": [row.model_dump(mode="json") for row in run.rows],
    }
    return json.dumps(report) + "\n"


def as_junit(run: Measured) -> str:
    """A suite for the gates, and one for each condition and track."""
    suites: dict[str, list[Case]] = defaultdict(list)
    for gate in run.summary.gates:
        name = f"{gate.condition} {gate.track}: {gate.rule.en}"
        suites["gates"].append(Case(name, _GATE_STATES[gate.state], f"{gate.state}: {gate.detail.en}"))
    for track in run.summary.tracks:
        for doubt in track.doubts:
            suites["validity"].append(Case(f"{track.track}: {doubt}", "error", "the comparison is invalid"))
    plugins = {info.name for info in run.manifest.conditions if info.role == "plugin"}
    for trial, row in run.trials:
        marks = (
            f"repeat {trial.repeat}" if run.manifest.repeats > 1 else "",
            trial.bracket,
            f"cohort {trial.cohort}" if trial.cohort > 1 else "",
        )
        name = trial.task + "".join(f" ({mark})" for mark in marks if mark)
        under_test = trial.condition in plugins or not plugins
        suites[f"{trial.condition}.{trial.track}"].append(_case(name, row, under_test))
    return junit_xml(run.manifest.run, suites)


def _case(name: str, row: Row | None, under_test: bool) -> Case:
    if row is None:
        return Case(name, "skipped", "undone")
    state = _STATES.get(row.verdict, "skipped")
    message = ": ".join(filter(None, (row.verdict, row.reason or row.cause)))
    if state == "failed" and not under_test:
        state, message = "skipped", f"a control is not under test; {message}"
    return Case(name, state, message, row.answer, row.asking.seconds)
