"""Spec files, each read once, and the lookup of names in them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic.alias_generators import to_camel

from dsheval.errors import BadInput, Place, Problem
from dsheval.spec.base import Document
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.files import read_text
from dsheval.spec.hints import listed, unknown
from dsheval.spec.kinds import KINDS, kind_named, shipped_files
from dsheval.spec.limits import MOST_INCLUDES, MOST_SPEC_BYTES
from dsheval.spec.shape import typed
from dsheval.spec.yaml import Key, Node, read_specs


@dataclass
class Written:
    """A document and where it was written."""

    kind: str
    name: str
    node: Node
    file: "SpecFile"
    document: Document | None = None  # None if it has errors
    task_lines: tuple[int, ...] = ()  # of the tasks that came from `tasksFrom`, which are the last

    def place(self, *path: Key) -> Place:
        document = self.document
        if isinstance(document, Benchmark) and document.tasks_from and len(path) > 1 and path[0] == "tasks":
            row = int(path[1]) - len(document.tasks) + len(self.task_lines)
            if row >= 0:
                return Place(document.tasks_from, self.task_lines[row])
        node = self.node
        for part in path:
            child = node.at(part)
            node = node.at(to_camel(part)) if child is node and isinstance(part, str) else child
        return node.place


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
            nodes = read_specs(read_text(path, MOST_SPEC_BYTES), path, self.problems)
        except BadInput as error:
            self.problems.extend(error.problems)
            file.whole = False
            return file
        if not nodes:
            self.problems.append(Problem("the file holds no spec; `dsheval init` writes a starter", Place(path)))
        for node in nodes:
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

    def _add(self, file: SpecFile, node: Node) -> None:
        kind = self._kind(node)
        if kind is None:
            file.whole = False
            return
        before = len(self.problems)
        document = typed(kind_named(kind), node, self.problems)
        name = node.at("name").value
        written = Written(kind, name if isinstance(name, str) else "", node, file, document)
        first = file.written.setdefault((kind, written.name), written)
        if first is not written and written.name:
            message = f"a {kind} named `{written.name}` is already on line {first.place('name').line}; rename one"
            self.problems.append(Problem(message, written.place("name")))
        if isinstance(document, Benchmark) and document.tasks_from and len(self.problems) == before:
            self._read_tasks(written, document, document.tasks_from)
        self._include(file, node)

    def _kind(self, node: Node) -> str | None:
        if not isinstance(node.value, dict) or "kind" not in node.value:
            message = f"a document must be keys and values, with `kind:` and one of {listed(KINDS)}"
            self.problems.append(Problem(message, node.place))
            return None
        given = node.value["kind"]
        kind = given.value if isinstance(given.value, str) else ""
        if kind not in KINDS:
            self.problems.append(Problem(unknown("kind", kind, KINDS), given.place))
            return None
        return kind

    def _read_tasks(self, written: Written, benchmark: Benchmark, path: Path) -> None:
        from dsheval.spec.taskfile import read_tasks

        try:
            table = read_tasks(path, benchmark.protocol)
        except BadInput as error:
            self.problems.extend(error.problems)
            written.document = None
            return
        self.warnings.extend(table.warnings)
        written.document = benchmark.model_copy(update={"tasks": benchmark.tasks + table.tasks})
        written.task_lines = table.lines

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
                message = f"`{item.value}` does not exist; paths start from the spec's folder"
            else:
                # Each file is read once, so files may include one another.
                self._included += path not in self.files
                if self._included <= MOST_INCLUDES:
                    file.includes.append(self.open(path))
                    continue
                message = f"more than {MOST_INCLUDES} files are included"
            self.problems.append(Problem(message, item.place))
            file.whole = False
