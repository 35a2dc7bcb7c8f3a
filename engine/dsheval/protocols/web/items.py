"""A benchmark's literal tasks: its own, those of its data set, private replacements and derived items."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from dsheval.errors import BadInput, Place, Problem
from dsheval.spec.base import repeats
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.setup import Setup
from dsheval.spec.tables import json_rows
from dsheval.spec.task import Expect, Step, Task
from dsheval.spec.taskfile import read_tasks
from dsheval.spec.web import WebExpect

_PLACEHOLDER = re.compile(r"\b(?:TODO|TBD)\b|待填写|待补|占位符")


def expect_of(task: Task) -> Expect:
    return task.steps[-1].expect or Expect()


def plain_checks(expect: Expect) -> set[str]:
    """The checks that every protocol knows."""
    return expect.stated().keys() - {field.alias for field in WebExpect.model_fields.values()}


def question_of(task: Task) -> str:
    """All that the user said, as an interrupted task is set before its `ask`."""
    return "\n\n".join(text for step in task.steps if (text := step.say or step.ask))


def build(setup: Setup, data: Path | None) -> tuple[Task, ...]:
    benchmark = setup.benchmark
    tasks = [*(_from_dataset(benchmark, data) if data else ()), *benchmark.tasks]
    if setup.run.private_tasks:
        tasks = _replaced(tasks, setup.run.private_tasks, benchmark)
    sources = {task.id: task for task in tasks}
    return tuple(_derived(task, sources[task.derived_from]) if task.derived_from else task for task in tasks)


def _from_dataset(benchmark: Benchmark, data: Path) -> Iterator[Task]:
    rows = {}
    for row in json_rows(data):
        values = dict(zip(row.headings, row.values, strict=True))
        if row.fault or not all(isinstance(values.get(key), str) and values[key].strip() for key in ("id", "prompt")):
            raise BadInput(Problem(row.fault or "each row needs an `id` and a `prompt`", Place(data, row.line)))
        if values["id"] in rows:
            raise BadInput(Problem(f"the id {values['id']} is given twice", Place(data, row.line)))
        rows[values["id"]] = values
    if missing := [name for name in benchmark.questions if name not in rows]:
        raise BadInput(Problem(f"{benchmark.name} asks for rows that are not here: {', '.join(missing)}", Place(data)))
    for name in benchmark.questions:
        language = rows[name].get("language") if rows[name].get("language") in ("en", "zh") else None
        yield Task(
            id=name,
            steps=(Step(ask=rows[name]["prompt"], expect=Expect(graded=True)),),
            language=language,
            category=language or "",
            origin=f"row {name} of the data set of {benchmark.name}",
        )


def _replaced(tasks: Sequence[Task], file: Path, benchmark: Benchmark) -> list[Task]:
    table = read_tasks(file, benchmark.protocol)
    short = [task.id for task in tasks if task.steps and expect_of(task).answers]
    problems = [
        *table.problems,
        *(
            Problem(f"the id {name} is given twice", Place(file, table.lines[index]))
            for index, _, name in repeats(task.id for task in table.tasks)
        ),
    ]
    for row, line in zip(table.tasks, table.lines, strict=True):
        if row.id not in short:
            message = f"{benchmark.name} has no task {row.id} with `answers` to replace; it has: {', '.join(short)}"
            problems.append(Problem(message, Place(file, line)))
        elif mark := _PLACEHOLDER.search("\n".join([question_of(row), *expect_of(row).answers])):
            problems.append(Problem(f"this row still holds the placeholder {mark[0]}", Place(file, line)))
    if problems:
        raise BadInput(*problems)
    rows = {row.id: row for row in table.tasks}
    return [_with_question(task, rows[task.id]) if task.id in rows else task for task in tasks]


def _with_question(task: Task, row: Task) -> Task:
    old = expect_of(task)
    expect = expect_of(row).model_copy(update={"retrievals": old.retrievals, "sources": old.sources})
    ask = row.steps[-1].model_copy(update={"expect": expect})
    return task.model_copy(update={"steps": (ask,), "language": row.language, "origin": row.origin or "a private task"})


def _derived(task: Task, source: Task) -> Task:
    """With its source's steps it has the same keys, and so costs no second run and no second verdict."""
    own = {"id": task.id, "derived_from": source.id, "category": task.category or "derived", "apart": True}
    return source.model_copy(update=own | {"origin": task.origin or f"derived from {source.id}"})
