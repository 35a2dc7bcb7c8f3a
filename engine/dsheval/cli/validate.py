from collections.abc import Sequence
from pathlib import Path

import click

from dsheval.cli.options import file_argument, json_option
from dsheval.cli.output import emit
from dsheval.errors import BadInput, Exit, Problem
from dsheval.text import printable


@click.command("validate")
@file_argument
@json_option
def command(file: Path, as_json: bool) -> None:
    """Check a spec file, all that it names, and the checks of its tasks. Nothing is run or fetched."""
    from dsheval.plan.lint import lint
    from dsheval.spec.benchmark import Benchmark
    from dsheval.spec.load import load

    errors: Sequence[Problem]
    warnings: Sequence[Problem] = ()
    documents: list[dict[str, str | int]] = []
    try:
        project = load(file)
    except BadInput as error:
        errors = error.problems
    else:
        errors, warnings = lint(project)
        for document in project.documents:
            documents.append({"kind": type(document).__name__, "name": document.name})
            if isinstance(document, Benchmark) and not document.dataset:
                documents[-1]["tasks"] = len(document.tasks)
    for level, problems in ("warning", warnings), ("error", errors):
        for problem in problems:
            click.echo(f"{level}: {printable(str(problem))}", err=True)
    if as_json:
        emit({"valid": not errors, "documents": documents, "errors": _json(errors), "warnings": _json(warnings)})
    elif not errors:
        click.echo(printable(f"{file} is valid: {', '.join(map(_summary, documents))}"))
    if errors:
        raise SystemExit(Exit.BAD_INPUT)


def _summary(document: dict[str, str | int]) -> str:
    tasks = document.get("tasks")
    return f"{document['kind']} {document['name']}" + (f" ({tasks:,} task{'s' * (tasks != 1)})" if tasks else "")


def _json(problems: Sequence[Problem]) -> list[dict[str, object]]:
    return [
        {
            "file": problem.place and str(problem.place.file),
            "line": problem.place and problem.place.line,
            "column": problem.place and problem.place.column,
            "message": problem.message,
        }
        for problem in problems
    ]
