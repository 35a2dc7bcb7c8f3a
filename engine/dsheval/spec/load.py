"""Loading a spec file, and the shipped specs."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dsheval.errors import BadInput, Place, Problem
from dsheval.paths import SPECS
from dsheval.spec.base import Document
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.hints import nearest
from dsheval.spec.kinds import kind_named, shipped_files
from dsheval.spec.library import Library, SpecFile
from dsheval.spec.limits import MOST_PROBLEMS
from dsheval.spec.plugin import Plugin
from dsheval.spec.project import D, Project, refuse
from dsheval.spec.run import Run
from dsheval.spec.run_rules import against_gates, shared_keys
from dsheval.spec.watch import Watch

__all__ = ["DEFAULT_FILE", "Project", "all_shipped", "load", "locate", "shipped"]

DEFAULT_FILE = "dsheval.yaml"


def locate(file: Path) -> Path:
    """The file itself, the `dsheval.yaml` of a folder, or the shipped Run or Watch of that name."""
    for path in (file, file / DEFAULT_FILE):
        if os.path.isfile(path):  # noqa: PTH113 (never raises)
            return path.resolve()
    runs = shipped_files("Watch") | shipped_files("Run")
    if str(file) in runs:
        return runs[str(file)]
    if os.path.isdir(file):  # noqa: PTH112
        raise BadInput(Problem(f"this folder holds no {DEFAULT_FILE}; `dsheval init` writes one", Place(file)))
    near = nearest(str(file), [*runs, *map(str, file.parent.glob("*.y*ml"))])
    hint = f"did you mean `{near}`?" if near else "`dsheval init` writes a starter"
    raise BadInput(Problem(f"no such file or shipped run; {hint}", Place(file)))


def load(file: Path) -> Project:
    """Raises BadInput with every problem of the file and of what it names."""
    library = Library()
    project = Project(library, library.open(locate(Path(file))))
    problems: dict[Problem, None] = {}
    for document in project.documents:
        if len(problems) <= 2 * MOST_PROBLEMS:
            problems |= dict.fromkeys(_links(project, document))
    if library.problems or problems:
        raise refuse([*library.problems, *problems])
    return project


def _links(project: Project, document: Document) -> Iterator[Problem]:
    """What is wrong between a document and those that it names."""
    for kind, name, path in document.names():
        try:
            named = project.named(kind_named(kind), name, by=document, at=path)
        except BadInput as error:
            yield from error.problems
            continue
        if isinstance(document, Watch) and isinstance(named, Benchmark) and named.protocol != "chat":
            yield Problem("a Watch takes only a benchmark with `protocol: chat`", project.place(document, *path))
    if isinstance(document, Plugin):
        yield from project.problems(document, shared_keys(document, project.library.models()))
    written = project.written(document)
    # The default of a key that was wrong would bring errors that the user did not make.
    if isinstance(document, Run) and written and not written.wrong_keys & {"tracks", "model", "budget"}:
        try:
            yield from project.problems(document, against_gates(project.setup_of(document)))
        except BadInput as error:
            yield from error.problems


@cache
def _catalog() -> Project:
    return Project(Library(), SpecFile(SPECS))


def shipped(cls: type[D], name: str) -> D:
    return _catalog().named(cls, name)


def all_shipped(cls: type[D]) -> tuple[D, ...]:
    return tuple(shipped(cls, name) for name in shipped_files(cls.__name__))
