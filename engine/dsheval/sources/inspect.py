"""What a package would do, read from its files. Nothing is run."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from dsheval.sources.archives import Files
from dsheval.sources.manifest import Manifest
from dsheval.sources.semver import npm_version, satisfies
from dsheval.spec.yaml import YamlError, read_foreign

_NATIVE = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")
_JS = "!!js"
_MAX_VALUES = 100_000


@dataclass(frozen=True)
class RowChange:
    id: str
    action: Literal["inserts", "changes", "disables"]
    detail: str  # the module of an inserted row; else the keys that are set


@dataclass(frozen=True)
class Expression:
    """A `!!js` value, which DSH evaluates as code."""

    at: str
    code: str


@dataclass(frozen=True)
class Rows:
    changes: tuple[RowChange, ...] = ()
    expressions: tuple[Expression, ...] = ()
    problem: str = ""  # why they could not be read


@dataclass(frozen=True)
class Peer:
    name: str
    range: str
    admits: bool | None  # the Host; None for a package whose version is not DSH's


def native_binaries(files: Files) -> list[str]:
    """Machine code and WebAssembly, by content, whatever the file is called."""
    return sorted(name for name, file in files.items() if file.data.startswith(_NATIVE) or _is_windows(file.data))


def _is_windows(data: bytes) -> bool:
    return data.startswith(b"MZ") and data.startswith(b"PE\0\0", int.from_bytes(data[60:64], "little"))


def is_dsh(package: str) -> bool:
    """Whether the package is versioned together with DSH."""
    return package == "@deepseek-ai/dsh" or package.startswith("@deepseek-ai/dsh-")


def peers(manifest: Manifest, host_version: str) -> list[Peer]:
    """Its ranges against a Host, matched as DSH's own check does: with prereleases included."""
    ranges = manifest.table("peerDependencies")
    found = [Peer(name, text, _admits(host_version, text) if is_dsh(name) else None) for name, text in ranges.items()]
    if (engine := manifest.table("engines").get("dsh")) is not None:
        found.insert(0, Peer("engines.dsh", engine, _admits(host_version, engine)))
    return found


def _admits(host_version: str, text: str) -> bool:
    if text in ("workspace:^", "workspace:~", "workspace:*"):
        return True
    try:
        return bool(text.strip()) and satisfies(npm_version(host_version), text, prerelease=True)
    except ValueError:
        return False


def bundle_rows(manifest: Manifest, files: Files) -> Rows:
    """What the package's `dsh.bundle.patch` does to DSH's rows."""
    named = (manifest.bundle or {}).get("patch") or []
    parts = []
    for name in map(str, named if isinstance(named, list) else [named]):
        if (file := files.get(posixpath.normpath(name))) is None:
            return Rows(problem=f"its bundle patch, {name}, is not among its files")
        parts.append(read_rows(file.data.decode("utf-8-sig", "replace")))
    return merged(parts)


def merged(parts: list[Rows]) -> Rows:
    return Rows(
        tuple(change for part in parts for change in part.changes),
        tuple(expression for part in parts for expression in part.expressions),
        "; ".join(part.problem for part in parts if part.problem),
    )


def read_rows(text: str) -> Rows:
    try:
        rows = read_foreign(text) or []
        if not isinstance(rows, list):
            raise ValueError("they are not a list")
        expressions = tuple(_expressions(rows))
    except (YamlError, ValueError) as error:
        return Rows(problem=f"its rows cannot be read: {error}")
    return Rows(tuple(change for row in rows if isinstance(row, dict) for change in _changes(row)), expressions)


def _changes(row: dict[str, Any]) -> Iterator[RowChange]:
    yield from _inserted(row.get("insert"))
    if keys := [key for key in row if key not in ("id", "insert")]:
        yield RowChange(str(row.get("id", "")), "disables" if row.get("disabled") else "changes", ", ".join(keys))


def _inserted(rows: object) -> Iterator[RowChange]:
    for row in rows if isinstance(rows, list) else ():
        if isinstance(row, dict):
            yield RowChange(str(row.get("id", "")), "inserts", str(row.get("name", "")))
            if row.get("group"):
                yield from _inserted(row.get("config"))


def _expressions(rows: list[Any]) -> Iterator[Expression]:
    waiting: list[tuple[str, Any]] = [("", rows)]
    for _ in range(_MAX_VALUES):
        if not waiting:
            return
        at, value = waiting.pop()
        if isinstance(value, str) and value.startswith(_JS):
            yield Expression(at, value.removeprefix(_JS).strip())
        elif isinstance(value, list):
            waiting += [(at, item) for item in reversed(value)]
        elif isinstance(value, dict):
            at = str(value.get("id", at))
            if "__jsExpr" in value:  # What the tag is parsed into, and just as live when written out.
                yield Expression(at, str(value["__jsExpr"]))
            waiting += [(f"{at}.{key}", item) for key, item in reversed(value.items())]
    raise ValueError(f"they hold more than {_MAX_VALUES:,} values")
