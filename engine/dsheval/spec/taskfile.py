"""The rows of a task file to tasks."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

from pydantic import ValidationError

from dsheval.errors import BadInput, Place, Problem
from dsheval.spec.hints import fold_key, listed, nearest
from dsheval.spec.limits import MOST_PROBLEMS, MOST_TASKS
from dsheval.spec.shape import describe
from dsheval.spec.tables import Row, read_rows
from dsheval.spec.task import Step, Task

REQUIRED = ("id", "ask", "answer")
_LABELS = ("id", "category", "group", "origin")
COLUMNS = (*REQUIRED, "say", *_LABELS[1:])
_SEVERAL = re.compile(r"(answer|say)(s|[0-9]+)?")
_BAR = re.compile(r"(?<!\\)\|")
_SPOILT = re.compile(r"#(N/A|REF!|NAME\?|VALUE!|DIV/0!|NUM!|NULL!|ERROR!)")
_REWRITTEN = re.compile(r"\d([.,]\d+)?E\+\d\d|[2-5]\d{4}")
_ASKS_A_DATE = re.compile(r"\b(when|date)\b|时候|日期|哪一?天", re.IGNORECASE)
_USUAL_NAMES = {
    "id": ("taskid", "questionid", "qid", "no", "编号", "序号"),
    "ask": ("question", "prompt", "input", "query", "问题"),
    "answer": ("gold", "expected", "expectedanswer", "target", "output", "答案"),
    "say": ("fact", "facts", "context", "seed", "事实"),
}


@dataclass
class Table:
    tasks: list[Task] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)


@lru_cache(maxsize=1024)
def column_of(heading: str) -> str | None:
    key = fold_key(heading)
    several = _SEVERAL.fullmatch(key)
    return several[1] if several else key if key in COLUMNS else None


def _meant(heading: str) -> str | None:
    usual = (column for column, names in _USUAL_NAMES.items() if fold_key(heading) in names)
    return next(usual, None) or nearest(heading, COLUMNS)


@contextmanager
def _no_collection() -> Iterator[None]:
    # Rows make many objects and no cycles, and the collector's passes over them would double the time.
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def read_tasks(path: Path, protocol: str) -> Table:
    """The good rows, and the problems of the others."""
    reader = _Reader(path, protocol)
    try:
        with _no_collection():
            for row in read_rows(path, column_of):
                reader.add(row)
    except BadInput as error:
        reader.table.problems.extend(error.problems)
    if not (reader.table.tasks or reader.table.problems):
        reader.table.problems.append(Problem("the file holds no tasks; add a row for each question", Place(path)))
    return reader.table


class _Reader:
    def __init__(self, path: Path, protocol: str) -> None:
        self.path, self.table = path, Table()
        self.barrier = [Step(barrier="restart")] if protocol == "memory" else []
        self.columns: dict[tuple[str, ...], list[str | None]] = {}
        self.ignored: set[str] = set()

    def add(self, row: Row) -> None:
        table = self.table
        if len(table.tasks) >= MOST_TASKS:
            raise BadInput(Problem(f"more than {MOST_TASKS:,} tasks; split the file", Place(self.path, row.line)))
        if len(table.problems) >= MOST_PROBLEMS:
            raise BadInput(Problem("too many errors; the rest was not read", Place(self.path, row.line)))
        try:
            table.tasks.append(self.task(row))
            table.lines.append(row.line)
        except ValueError as error:
            message = describe(error.errors()[0]) if isinstance(error, ValidationError) else str(error)
            table.problems.append(Problem(message, Place(self.path, row.line)))

    def read_headings(self, row: Row) -> list[str | None]:
        columns = [column_of(heading) for heading in row.headings]
        place = Place(self.path, row.heading_line)
        others = [heading for heading, column in zip(row.headings, columns, strict=True) if heading and not column]
        meant = {_meant(heading): heading for heading in others[:100]}
        found = listed([heading for heading in row.headings if heading]) or "none"
        errors = [
            f"no column `{column}` (found: {found}); "
            + (f"rename `{meant[column]}` to `{column}`" if column in meant else "add it")
            for column in REQUIRED
            if column not in columns
        ]
        if "say" in meant and "say" not in columns and nearest(meant["say"], ["say"]):
            errors.append(f"unknown column `{meant['say']}`; did you mean `say`?")
        for column in "ask", *_LABELS:
            if columns.count(column) > 1:
                errors.append(f"the column `{column}` is given twice; keep one")
        if errors and row.from_table:
            raise BadInput(*(Problem(message, place) for message in errors))
        if errors:
            raise ValueError("; ".join(errors))
        for heading in others:
            if heading not in self.ignored and len(self.ignored) < MOST_PROBLEMS:
                self.ignored.add(heading)
                hint = f"; did you mean `{near}`?" if (near := _meant(heading)) and near not in columns else ""
                self.table.warnings.append(Problem(f"the column `{heading}` is not read{hint}", place))
        self.columns[row.headings] = columns
        return columns

    def task(self, row: Row) -> Task:
        if row.fault:
            raise ValueError(row.fault)
        cells: dict[str, list[str]] = {column: [] for column in COLUMNS}
        columns = self.columns.get(row.headings) or self.read_headings(row)
        for column, value in zip(columns, row.values, strict=False):
            if column:
                cells[column] += _texts(column, value, row.from_table)
        for column in REQUIRED:
            if not cells[column]:
                raise ValueError(f"`{column}` is empty; fill it in or remove the row")
        if row.from_table and len(self.table.warnings) < MOST_PROBLEMS and _reformatted(cells):
            message = (
                f"`{cells['answer'][0]}` may be a spreadsheet's rewriting of the answer; format the column as text"
            )
            self.table.warnings.append(Problem(message, Place(self.path, row.line)))
        says = [{"say": text} for text in cells["say"]]
        ask = {"ask": cells["ask"][0], "expect": {"answers": cells["answer"]}}
        labels = {column: cells[column][0] for column in _LABELS if cells[column]}
        return Task.model_validate({**labels, "steps": [*says, *self.barrier, ask] if says else [ask]})


def _reformatted(cells: dict[str, list[str]]) -> bool:
    """A long number cut to 1.23E+15, or a date that has become a count of days."""
    answer = cells["answer"][0]
    if not _REWRITTEN.fullmatch(answer) or any(answer in text for text in cells["say"]):
        return False
    return "E" in answer or bool(_ASKS_A_DATE.search(cells["ask"][0]))


def _texts(column: str, value: Any, from_table: bool) -> list[str]:
    if isinstance(value, str):
        text = value.strip() if value.isascii() else normalize("NFC", value).replace("\xa0", " ").strip()
        if from_table and text.startswith("#") and _SPOILT.fullmatch(text):
            raise ValueError(f"`{column}` holds the spreadsheet error {text}; mend the cell")
        if from_table and column == "answer" and "|" in text:
            return [part.strip().replace("\\|", "|") for part in _BAR.split(text) if part.strip()]
        return [text] if text else []
    if value is None:
        return []
    if isinstance(value, bool):
        return [str(value).lower()]
    several = column in ("answer", "say")
    if several and isinstance(value, list) and not any(isinstance(item, list) for item in value):
        return [text for item in value for text in _texts(column, item, from_table)]
    raise ValueError(f"`{column}` must be text" + (" or a list of texts" if several else ""))
