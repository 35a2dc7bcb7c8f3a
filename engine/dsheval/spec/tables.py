"""The rows of CSV, TSV and JSON Lines files."""

import csv
import io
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


def _header(text: str, column_of: Callable[[str], str | None]) -> tuple[int, str]:
    """The number of lines above the header, and its separator: those that give the most known headings."""
    best, found = (0, 0), (0, ",")
    for above, line in enumerate(islice(io.StringIO(text[: 2**20]), _MOST_TITLE_LINES)):
        for separator in _SEPARATORS:
            cells = [cell.strip().strip('"') for cell in line.split(separator, 200)]
            known = {column_of(cell) for cell in cells} - {None}
            score = min(len(known), 3), min(sum(map(bool, cells)), 3)
            if score > best:
                best, found = score, (above, separator)
    return found


def _table_rows(text: str, path: Path, column_of: Callable[[str], str | None]) -> Iterator[Row]:
    csv.field_size_limit(MOST_DATA_BYTES)
    above, separator = _header(text, column_of)
    lines = islice(io.StringIO(text), above, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    headings: tuple[str, ...] = ()
    line, width = above + 1, 0
    try:
        for cells in reader:
            if not headings:
                headings = tuple(cell.strip() for cell in cells)
            elif "".join(cells).strip() and tuple(cells) != headings:
                # Some exports end each row, but not the header, with a separator.
                width = width or max(len(cells), len(headings))
                stray = len(cells) > width or (len(cells) >= len(headings) and _unheaded(cells, headings))
                yield Row(line, above + 1, headings, cells, True, _EXTRA_CELLS.format(separator) if stray else None)
            line = above + reader.line_num + 1
    except csv.Error:
        message = 'a quote in this row is not closed, or text follows it; write such a cell as "say ""hi"" to me"'
        raise BadInput(Problem(message, Place(path, line))) from None


def _unheaded(cells: list[str], headings: tuple[str, ...]) -> bool:
    """Whether there is text to the right of the last heading."""
    end = len(headings)
    while end and not headings[end - 1]:
        end -= 1
    return any(cell.strip() for cell in cells[end:])


class _Pairs(tuple[tuple[str, Any], ...]):
    pass


# Numbers stay as they were typed, so that the answer 12.50 is not 12.5.
_DECODER = json.JSONDecoder(object_pairs_hook=_Pairs, parse_int=str, parse_float=str, parse_constant=lambda _: None)


def json_rows(path: Path) -> Iterator[Row]:
    text = read_text(path, MOST_DATA_BYTES)
    if re.match(r"\s*(\[|\{[ \t]*\n)", text):
        message = "JSON Lines has one whole object on each line, with no [ ] around them; `jq -c '.[]'` converts a list"
        raise BadInput(Problem(message, Place(path, 1)))
    for line, content in enumerate(io.StringIO(text), 1):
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
