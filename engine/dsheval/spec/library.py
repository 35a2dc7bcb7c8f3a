"""Spec files, each read once, and the lookup of names in them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from pydantic.alias_generators import to_camel

from dsheval.errors import BadInput, Place, Problem
from dsheval.spec.base import Document, repeats
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.files import read_text
from dsheval.spec.hints import listed, missing_path, nearest, unknown
from dsheval.spec.kinds import KINDS, kind_named, shipped_files
from dsheval.spec.limits import MOST_INCLUDES, MOST_PROBLEMS, MOST_SPEC_BYTES
from dsheval.spec.model import Model
from dsheval.spec.shape import typed
from dsheval.spec.slips import slips
from dsheval.spec.syntax import mistyped
from dsheval.spec.yaml import Key, Node, read_specs


@dataclass
class Written:
    """A document and where it was written."""

    kind: str
    name: str
    node: Node
    file: "SpecFile"
    document: Document | None  # if it has errors, what remains without the wrong values
    wrong_keys: set[str]
    sound: bool = False
    task_lines: Sequence[int] = ()  # of the tasks that came from `tasksFrom`, which are the last

    def place(self, *path: Key, line: int | None = None) -> Place:
        document = self.document
        if isinstance(document, Benchmark) and document.tasks_from and len(path) > 1 and path[0] == "tasks":
            row = int(path[1]) - len(document.tasks) + len(self.task_lines)
            if row >= 0:
                return Place(document.tasks_from, self.task_lines[row])
        node = self.node
        for part in path:
            child = node.at(part)
            node = node.at(to_camel(part)) if child is node and isinstance(part, str) else child
        return node.text_place(line) if line else node.place


@dataclass
class SpecFile:
    path: Path
    written: dict[tuple[str, str], Written] = field(default_factory=dict)
    includes: list["SpecFile"] = field(default_factory=list)
    whole: bool = True  # False if a part of it could not be read, so that it may hold further names

    def scope(self) -> Iterator["SpecFile"]:
        """Itself, then its includes in order, each once."""
        seen, waiting = set(), [self]
        while waiting:
            file = waiting.pop()
            if file.path not in seen:
                seen.add(file.path)
                yield file
                waiting.extend(reversed(file.includes))


class Library:
    def __init__(self) -> None:
        self.files: dict[Path, SpecFile] = {}
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []
        self._included = 0

    def open(self, path: Path) -> SpecFile:
        if path in self.files:
            return self.files[path]
        file = self.files[path] = SpecFile(path)
        try:
            text = read_text(path, MOST_SPEC_BYTES)
            nodes = read_specs(text, path, self.problems)
        except BadInput as error:
            self.problems.extend(error.problems)
            file.whole = False
            return file
        if not nodes:
            self.problems.append(Problem("the file holds no spec; `dsheval init` writes a starter", Place(path)))
        lines = text.split("\n")
        for node in nodes:
            self.problems.extend(slips(node, lines))
            self._add(file, node)
        return file

    def find(self, kind: str, name: str, start: SpecFile | None) -> Written | None:
        for file in start.scope() if start else ():
            if (kind, name) in file.written:
                return file.written[kind, name]
        path = shipped_files(kind).get(name)
        return self.open(path).written.get((kind, name)) if path else None

    def names(self, kind: str, start: SpecFile | None) -> list[str]:
        own = [name for file in (start.scope() if start else ()) for other, name in file.written if other == kind]
        return list(dict.fromkeys([*own, *shipped_files(kind)]))

    def models(self) -> list[Model]:
        """Those of every file that was read."""
        documents = (written.document for file in self.files.values() for written in file.written.values())
        return [document for document in documents if isinstance(document, Model)]

    def _add(self, file: SpecFile, node: Node) -> None:
        kind = self._kind(node)
        if kind is None:
            file.whole = False
            return
        before = len(self.problems)
        document, wrong_keys = typed(kind_named(kind), node, self.problems)
        name = node.at("name").value
        written = Written(kind, name if isinstance(name, str) else "", node, file, document, wrong_keys)
        if "name" in wrong_keys:
            file.whole = False
        elif (first := file.written.setdefault((kind, written.name), written)) is not written:
            message = f"a {kind} named `{written.name}` is already on line {first.place('name').line}; rename one"
            self.problems.append(Problem(message, written.place("name")))
        for misfit in document.misfits() if document else ():
            if not misfit.path or misfit.path[0] not in wrong_keys or len(misfit.path) > 1:
                self.problems.append(Problem(str(misfit), written.place(*misfit.path, line=misfit.line)))
        if isinstance(document, Benchmark):
            self._complete(written, document)
        written.sound = len(self.problems) == before
        self._include(file, node)

    def _kind(self, node: Node) -> str | None:
        if not isinstance(node.value, dict) or "kind" not in node.value:
            message = f"a document must be keys and values, with `kind:` and one of {listed(KINDS)}"
            if isinstance(node.value, dict) and (key := nearest("kind", node.value)):
                self.problems.append(Problem(f"unknown key `{key}`; did you mean `kind`?", node.keys[key]))
                return None
            if isinstance(node.value, str):
                message = mistyped(node.value) or message
            self.problems.append(Problem(message, node.place))
            return None
        given = node.value["kind"]
        kind = given.value if isinstance(given.value, str) else ""
        if kind not in KINDS:
            self.problems.append(Problem(unknown("kind", kind, KINDS), given.place))
            return None
        return kind

    def _complete(self, written: Written, benchmark: Benchmark) -> None:
        if benchmark.tasks_from and os.path.exists(benchmark.tasks_from):  # noqa: PTH110 (never raises)
            from dsheval.spec.taskfile import read_tasks

            table = read_tasks(benchmark.tasks_from, benchmark.protocol)
            self.problems.extend(table.problems)
            self.warnings.extend(table.warnings)
            written.document = benchmark = benchmark.model_copy(update={"tasks": (*benchmark.tasks, *table.tasks)})
            written.task_lines = table.lines
        for index, first, name in islice(repeats(task.id for task in benchmark.tasks), MOST_PROBLEMS):
            here, there = written.place("tasks", index, "id"), written.place("tasks", first, "id")
            where = f"on line {there.line}" if here.file == there.file else f"at {there}"
            self.problems.append(Problem(f"the task id `{name}` is already used {where}; rename one", here))

    def _include(self, file: SpecFile, document: Node) -> None:
        listing = document.at("include")
        if listing is document:
            return
        for item in listing.value if isinstance(listing.value, list) else [listing]:
            if not isinstance(item.value, str):
                continue
            try:
                path = (file.path.parent / item.value).resolve(strict=True)
            except (OSError, RuntimeError, ValueError):
                message = missing_path(item.value, file.path.parent)
            else:
                # Each file is read once, so files may include one another.
                self._included += path not in self.files
                if self._included <= MOST_INCLUDES:
                    file.includes.append(self.open(path))
                    continue
                message = f"more than {MOST_INCLUDES} files are included"
            self.problems.append(Problem(message, item.place))
            file.whole = False
