"""YAML text to trees that know where each value was written. All YAML is read here."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from strictyaml import exceptions
from strictyaml.parser import StrictYAMLLoader
from strictyaml.ruamel import events
from strictyaml.ruamel.error import MarkedYAMLError
from strictyaml.ruamel.loader import BaseLoader
from strictyaml.ruamel.reader import ReaderError
from strictyaml.ruamel.scanner import Scanner

from dsheval.errors import BadInput, Place, Problem
from dsheval.spec.limits import (
    MOST_DEPTH,
    MOST_DOCUMENTS,
    MOST_FOREIGN_DEPTH,
    MOST_FOREIGN_VALUES,
    MOST_LINES,
    MOST_VALUES,
)
from dsheval.spec.syntax import NO_ANCHORS, NO_TAGS, WIDE_SPACES, explain

Key = str | int

_TOO_LARGE = f"more than {MOST_LINES:,} lines or {MOST_VALUES:,} values; move the tasks to a file named by `tasksFrom`"


@dataclass(slots=True)
class Node:
    """A value as it was written. Every scalar is text; None is a value that was left out."""

    value: "str | list[Node] | dict[str, Node] | None"
    place: Place
    style: str | None = None  # a quote, a block indicator, or the bracket of flow style
    keys: dict[str, Place] = field(default_factory=dict)

    def at(self, *path: Key) -> "Node":
        """The node at `path`, or the nearest one above it. Parts that name no child are passed over."""
        node = self
        for part in path:
            if isinstance(node.value, dict) and part in node.value:
                node = node.value[str(part)]
            elif isinstance(node.value, list) and isinstance(part, int) and part < len(node.value):
                node = node.value[part]
        return node

    def text_place(self, line: int = 1) -> Place:
        """A line of a scalar's own text. Only a `|` block keeps its lines."""
        return Place(self.place.file, (self.place.line or 0) + line) if self.style == "|" else self.place


class YamlError(ValueError):
    def __init__(self, message: str, line: int, column: int) -> None:
        super().__init__(message, line, column)
        self.message, self.line, self.column = message, line, column

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}"


def _refuse(message: str, mark: Any) -> YamlError:
    return YamlError(message, mark.line + 1, mark.column + 1)


@contextmanager
def _translated(text: str) -> Iterator[None]:
    try:
        yield
    except exceptions.AnchorTokenDisallowed as error:
        raise _refuse(NO_ANCHORS, error.context_mark) from None
    except exceptions.TagTokenDisallowed as error:
        raise _refuse(NO_TAGS, error.problem_mark) from None
    except MarkedYAMLError as error:
        message, line, column = explain(error, text)
        raise YamlError(message, line + 1, column + 1) from None
    except ReaderError as error:
        before = text[: error.position]
        message = f"the character U+{error.character:04X} cannot stand in YAML; remove it"
        raise YamlError(message, before.count("\n") + 1, len(before) - before.rfind("\n")) from None


class _SpecLoader(StrictYAMLLoader):  # type: ignore[misc]
    label = "spec"
    allow_flow_style = True

    # Comments are skipped, not kept for a round trip, which takes quadratic time in a long run of them.
    scan_to_next_token = Scanner.scan_to_next_token
    scan_block_scalar = Scanner.scan_block_scalar
    peek_token = Scanner.peek_token
    get_token = Scanner.get_token

    def _gather_comments(self) -> None:
        pass


def _next(loader: Any) -> Any:
    try:
        return loader.get_event()
    except (ValueError, OverflowError, AssertionError):
        # How the parser takes an escape past Unicode's end, and a version that it does not know.
        raise _refuse("this escape or %YAML line cannot be read; remove it", loader.get_mark()) from None


def _documents(loader: Any) -> Iterator[Any]:
    """The first event of each document. The caller reads the rest of it."""
    while not isinstance(event := _next(loader), events.StreamEndEvent):
        if isinstance(event, events.DocumentStartEvent):
            yield _next(loader)


def _children(loader: Any) -> Iterator[Any]:
    while not isinstance(event := _next(loader), events.CollectionEndEvent):
        yield event


def _text(event: Any) -> str:
    text: str = event.value
    if event.style == '"' and re.search("[\0\ud800-\udfff]", text):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # JSON's way to write an emoji
        if re.search("[\0\ufffd]", text):
            raise _refuse("an escape in this text stands for no character; use single quotes", event.start_mark)
    return text


class _Tree:
    """Builds from the parser's events, which is several times as fast as strictyaml's own documents."""

    def __init__(self, text: str, file: Path, problems: list[Problem]) -> None:
        self.loader, self.file, self.problems = _SpecLoader(text), file, problems
        self.count = 0

    def node(self, event: Any, depth: int = 0) -> Node:
        mark = event.start_mark
        self.count += 1
        if depth > MOST_DEPTH:
            raise _refuse(f"nested more than {MOST_DEPTH} levels deep", mark)
        if self.count > MOST_VALUES:
            raise _refuse(_TOO_LARGE, mark)
        if isinstance(event, events.AliasEvent):
            raise _refuse(NO_ANCHORS, mark)
        place = Place(self.file, mark.line + 1, mark.column + 1)
        if isinstance(event, events.ScalarEvent):
            text = _text(event)
            return Node(text if text or event.style else None, place, event.style)
        if isinstance(event, events.SequenceStartEvent):
            items = [self.node(child, depth + 1) for child in _children(self.loader)]
            return Node(items, place, "[" if event.flow_style else None)
        return self.mapping(place, "{" if event.flow_style else None, depth)

    def mapping(self, place: Place, style: str | None, depth: int) -> Node:
        values: dict[str, Node] = {}
        keys: dict[str, Place] = {}
        for event in _children(self.loader):
            key, value = self.node(event, depth + 1), self.node(_next(self.loader), depth + 1)
            if not isinstance(key.value, str):
                self.problems.append(Problem("a key must be text; quote a value that starts with { or [", key.place))
            elif not key.style and key.value[0] in "\xa0\u3000":
                raise YamlError(WIDE_SPACES, key.place.line or 1, key.place.column or 1)
            elif key.value in keys:
                message = f"`{key.value}` is given twice, on lines {keys[key.value].line} and {key.place.line}"
                hint = "put a line with `---` between documents" if key.value == "kind" else "keep one"
                self.problems.append(Problem(f"{message}; {hint}", key.place))
            else:
                if value.value is None:
                    value.place = key.place
                values[key.value], keys[key.value] = value, key.place
        return Node(values, place, style, keys)


def read_specs(text: str, file: Path, problems: list[Problem]) -> list[Node]:
    """The documents that are not empty. Raises BadInput if the text cannot be read to its end."""
    if text.count("\n") > MOST_LINES or text.count(",") > MOST_VALUES:
        raise BadInput(Problem(_TOO_LARGE, Place(file)))
    nodes: list[Node] = []
    try:
        with _translated(text):
            tree = _Tree(text, file, problems)
            for event in _documents(tree.loader):
                if len(nodes) == MOST_DOCUMENTS:
                    raise _refuse(f"more than {MOST_DOCUMENTS:,} documents; split the file", event.start_mark)
                nodes.append(tree.node(event))
    except YamlError as error:
        raise BadInput(Problem(error.message, Place(file, error.line, error.column))) from None
    return [node for node in nodes if node.value is not None]


_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")


class _Foreign:
    def __init__(self, text: str) -> None:
        self.loader = BaseLoader(text)
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.count = 0  # as if every alias were written out

    def value(self, event: Any, depth: int = 0) -> Any:
        if depth > MOST_FOREIGN_DEPTH or self.count > MOST_FOREIGN_VALUES:
            raise _refuse("nested too deeply, or too large", event.start_mark)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                raise _refuse(f"*{event.anchor} names no anchor", event.start_mark)
            value, size = self.anchors[event.anchor]
            self.count += size
            return value
        before, self.count = self.count, self.count + 1
        if isinstance(event, events.ScalarEvent):
            value = _typed(event)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self.value(child, depth + 1) for child in _children(self.loader)]
        else:
            value = {}
            for key in _children(self.loader):
                name = _key(key, value)
                value[name] = self.value(_next(self.loader), depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - before
        return value


def _key(event: Any, mapping: dict[str, Any]) -> str:
    if not isinstance(event, events.ScalarEvent):
        raise _refuse("a key must be text", event.start_mark)
    if event.value in mapping:
        raise _refuse(f"`{event.value}` is given twice; keep one", event.start_mark)
    return str(event.value)


def _typed(event: Any) -> Any:
    text = event.value
    if event.tag:
        return f"{event.tag.replace('tag:yaml.org,2002:', '!!')} {text}"
    if event.style:
        return text
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[2] else int(text)
    return _WORDS.get(text.lower(), text)


def read_foreign_all(text: str) -> list[Any]:
    """Each document of YAML that is not a spec, as JSON values. Raises YamlError.

    No tag is evaluated: a tagged scalar comes back as text, such as `!!js process.cwd()`.
    """
    with _translated(text):
        reader = _Foreign(text)
        return [reader.value(event) for event in _documents(reader.loader)]


def read_foreign(text: str) -> Any:
    """The last document, as `read_foreign_all` reads it; None if there is none."""
    return (read_foreign_all(text) or [None])[-1]
