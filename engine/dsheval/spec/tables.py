"""The rows of CSV, TSV and JSON Lines files."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from dsheval.errors import BadInput, Place, Problem
from dsheval.spec.files import read_text
from dsheval.spec.limits import MOST_DATA_BYTES

_SEPARATORS = (",", "\t", ";")
_MOST_TITLE_LINES = 30
_LINE = re.compile(r".*\n|.+")
_EXTRA_CELLS = "this row has more cells than the header; put double quotes around a cell that holds a {!r}"


class Row(NamedTuple):
    line: int
    heading_line: int
    headings: tuple[str, ...]
    values: Sequence[Any]
    from_table: bool
    fault: str | None = None


def read_rows(path: Path, column_of: Callable[[str], str | None]) -> Iterator[Row]:
    """`column_of` knows the headings, by which the header row and the separator are found."""
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".ndjson"):
        return json_rows(path)
    if suffix in (".csv", ".tsv", ".txt"):
        return _table_rows(read_text(path, MOST_DATA_BYTES), path, column_of)
    message = 'tasks are read from .csv, .tsv or .jsonl files; in a spreadsheet, save it as "CSV UTF-8"'
    raise BadInput(Problem(message, Place(path)))


def _lines(text: str) -> Iterator[str]:
    return (found[0] for found in _LINE.finditer(text))


def _header(text: str, column_of: Callable[[str], str | None]) -> tuple[int, str]:
    """The number of lines above the header, and its separator: those that give the most known headings."""
    best, found = (0, 0), (0, ",")
    for above, line in enumerate(islice(_lines(text), _MOST_TITLE_LINES)):
        for separator in _SEPARATORS:
            cells = [cell.strip().strip('"') for cell in line.split(separator, 200)]
            known = {column_of(cell) for cell in cells} - {None}
            score = min(len(known), 3), min(sum(map(bool, cells)), 3)
            if score > best:
                best, found = score, (above, separator)
    return found


def _table_rows(text: str, path: Path, column_of: Callable[[str], str | None]) -> Iterator[Row]:
    above, separator = _header(text, column_of)
    rows = _cells(text, path, above, separator)
    heading_line, header = next(rows, (0, []))
    headings = tuple(cell.strip() for cell in header)
    named = max((index + 1 for index, heading in enumerate(headings) if heading), default=0)
    width = len(headings)
    if all(len(cells) == width + 1 for _, cells in islice(_cells(text, path, above, separator), 1, 20)):
        width += 1  # Some exports end each row, but not the header, with a separator.
    for line, cells in rows:
        if cells != header:
            stray = len(cells) > width or "".join(cells[named:]).strip()
            yield Row(line, heading_line, headings, cells, True, _EXTRA_CELLS.format(separator) if stray else None)


def _cells(text: str, path: Path, above: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with its first line."""
    csv.field_size_limit(MOST_DATA_BYTES)
    reader = csv.reader(islice(_lines(text), above, None), delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = above + reader.line_num + 1
    except csv.Error:
        message = 'a quote in this row is not closed, or text follows it; write such a cell as "say ""hi"" to me"'
        raise BadInput(Problem(message, Place(path, line))) from None


class _Pairs(tuple[tuple[str, Any], ...]):
    pass


# Numbers stay as they were typed, so that the answer 12.50 is not 12.5.
_DECODER = json.JSONDecoder(object_pairs_hook=_Pairs, parse_int=str, parse_float=str, parse_constant=lambda _: None)


def json_rows(path: Path) -> Iterator[Row]:
    text = read_text(path, MOST_DATA_BYTES)
    if re.match(r"\s*(\[|\{[ \t]*\n)", text):
        message = "JSON Lines has one whole object on each line, with no [ ] around them; `jq -c '.[]'` converts a list"
        raise BadInput(Problem(message, Place(path, 1)))
    for line, content in enumerate(_lines(text), 1):
        if content.isspace():
            continue
        try:
            pairs = _object(content)
        except ValueError as error:
            yield Row(line, line, (), (), False, str(error))
        else:
            yield Row(line, line, tuple(pairs), list(pairs.values()), False)


def _object(content: str) -> dict[str, Any]:
    example = 'each line is one object, as in {"id": "a", "ask": "Who?", "answer": "Ann"}'
    try:
        pairs = _DECODER.decode(content)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.pos + 1}"
        raise ValueError(f"this is not JSON ({cause}); {example}, with no comments or final commas") from None
    except RecursionError:
        raise ValueError("this line is nested too deeply") from None
    if not isinstance(pairs, _Pairs):
        raise ValueError(example)
    values = dict(pairs)
    if len(values) < len(pairs):
        raise ValueError("a key is given twice on this line; keep one")
    return values
