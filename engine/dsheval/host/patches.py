"""What a spec's patches do to DSH's rows, read without evaluating them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from dsheval.errors import Place, Problem
from dsheval.spec.setup import Rows
from dsheval.spec.yaml import read_foreign


@dataclass
class Layering:
    targets: dict[str, Place] = field(default_factory=dict)  # the rows that must already exist
    inserted: set[str] = field(default_factory=set)
    final: dict[str, dict[str, Any]] = field(default_factory=dict)  # what the patches leave set on each row
    warnings: list[Problem] = field(default_factory=list)


def layering(patches: Sequence[Rows]) -> Layering:
    found = Layering()
    for rows in patches:
        for entry in read_foreign(rows.patch.rows) or ():
            for added in _inserted(entry.get("insert")):
                found.inserted.add(str(added.get("id", added.get("name"))))
            if "id" in entry:
                _override(found, rows, entry)
    return found


def _override(found: Layering, rows: Rows, entry: dict[str, Any]) -> None:
    row = str(entry["id"])
    place = _place(rows, row)
    if row not in found.inserted:
        found.targets.setdefault(row, place)
    final = found.final.setdefault(row, {})
    before, after = final.get("config"), entry.get("config")
    if isinstance(before, dict) and isinstance(after, dict) and (lost := [key for key in before if key not in after]):
        found.warnings.append(Problem(lost_settings(row, lost), place))
    final.update({key: value for key, value in entry.items() if key not in ("id", "insert")})


def lost_settings(row: str, keys: Sequence[str]) -> str:
    return f"a patch replaces the whole config of row {row}, so {', '.join(keys)} is lost; repeat it to keep it"


def _inserted(entries: object) -> Iterator[dict[str, Any]]:
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict):
            yield entry
            yield from _inserted(entry.get("config") if entry.get("group") else None)


def _place(rows: Rows, row: str) -> Place:
    lines = rows.patch.rows.split("\n")
    offset = next((number for number, line in enumerate(lines) if "id" in line and row in line), 0)
    return Place(rows.place.file, rows.place.line and rows.place.line + offset)
