"""The format of `dsheval.lock`, and the keys of its entries."""

import json
import os
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from dsheval.atomic import replace
from dsheval.digest import file_digest
from dsheval.errors import BadInput, Place, Problem
from dsheval.paths import FIXTURES, SPECS
from dsheval.sources import digests
from dsheval.sources.entry import Entry
from dsheval.sources.wants import Want
from dsheval.spec.source import Source

FORMAT = 1
NAME = "dsheval.lock"
SHIPPED_LOCK = SPECS / NAME
_MEND = "Restore it, or delete it and run `dsheval lock`."


def read(file: Path) -> dict[str, Entry]:
    try:
        document = json.loads(file.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        place = Place(file, getattr(error, "lineno", None))
        raise BadInput(Problem(f"The lock cannot be read: {error}. {_MEND}", place)) from error
    match document:
        case {"format": int(found)} if found > FORMAT:
            raise BadInput(Problem(f"The lock has format {found}, which needs a newer dsheval.", Place(file)))
        case {"format": 1, "entries": dict(entries)}:
            return {key: _entry(file, key, value) for key, value in entries.items()}
    raise BadInput(Problem(f"This is no lock of dsheval's. {_MEND}", Place(file)))


def _entry(file: Path, key: str, value: object) -> Entry:
    try:
        return Entry.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise BadInput(Problem(f"In the entry {key!r}, {field} is malformed. {_MEND}", Place(file))) from error


@cache
def shipped() -> dict[str, Entry]:
    return read(SHIPPED_LOCK)


def write(file: Path, entries: dict[str, Entry]) -> None:
    body = {key: entries[key].model_dump(mode="json", exclude_defaults=True) for key in sorted(entries)}
    replace(file, json.dumps({"format": FORMAT, "entries": body}, indent=2).encode() + b"\n")


def key_of(want: Want, home: Path = SPECS) -> str:
    """`PLATFORM ROLE SOURCE...`, then what is done to the source. Names in the spec play no part."""
    return base_of(want, home) + "".join(
        [f" | diff {file_digest(diff)[:16]}" for source in want.sources for diff in source.diffs]
        + [f" | script {name}" for name in want.allow_scripts]
        + [f" | skip {name}" for name in want.skip_scripts]
        + ([f" | {want.root.name}"] if want.root else [])
    )


def base_of(want: Want, home: Path) -> str:
    named = [label(source, home) for source in want.sources] or ([want.name] if want.role != "host" else want.specs)
    return f"{want.platform} {want.role} {' + '.join(named)}"


def label(source: Source, home: Path = SPECS) -> str:
    if source.path:
        place = _portable(source.path, home)
    elif source.unpinned:
        place = f"unpinned:{source.unpinned}"
    elif source.url:  # An address may hold a token, and the digest says more.
        place = f"url:{digests.stated(source)[0]}"
    else:
        place = f"npm:{source.npm}" if source.npm else f"github:{source.github}"
    return f"{place}#{source.folder}" if source.folder else place


def _portable(path: Path, home: Path) -> str:
    path = path.resolve()
    for folder in (SPECS, FIXTURES):
        if path.is_relative_to(folder):
            return f"shipped:{path.relative_to(folder.parent)}"
    return f"path:{os.path.relpath(path, home)}"
