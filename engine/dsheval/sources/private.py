"""The files beside a plugin's code that must never reach the sandbox: specs, answers, keys, the lock and records."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from dsheval.sources.lockfile import NAME
from dsheval.spec.kinds import KINDS

_RECORDS = "records.sqlite"
_NAMES = re.compile(rf"\.env(\..*|rc)?|.*\.env|\.?{re.escape(NAME)}(\..*)?|{re.escape(_RECORDS)}.*", re.IGNORECASE)
_YAML = (".yaml", ".yml")
_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson")
_KINDS = "|".join(KINDS)
_SPEC = re.compile(rf"""^(?:--- )?(?:\{{[^\n]*?)?["']?kind["']? *: *["']?(?:{_KINDS})\b""", re.MULTILINE)
_NAMED = re.compile(
    r"""\b(?:tasksFrom|privateTasks|pluginsFrom|credentialsFile|corpus|path)["']? *:\s*"""
    r"""("[^"\n]+"|'[^'\n]+'|[^\n#,}]+)"""
)
_COLUMNS = ({"ask", "answer"}, {"task", "answer"}, {"steps", "expect"})
_REPORTS = (".html", ".md", ".json", ".xml", ".junit")
_REPORT = re.compile(  # How each format of `dsheval report` begins.
    r"""<!doctype html>\s*<html [^>]*data-bilingual|## \S+: \S+, model |\{"format": \d+, "summary": """
    r"""|<\?xml [^>]*>\s*<testsuites """
)
_SITE = re.compile(r'"generator": *"dsheval"')
_HEAD = 1 << 16


def is_workings(folder: Path) -> bool:
    """Records, under whatever name, an exported site, or the Python environment that dsheval may be installed in."""
    if (site := folder / "manifest.json").is_file() and _SITE.search(_text(site, 512)):
        return True
    return (folder / _RECORDS).exists() or (folder / "pyvenv.cfg").exists()


def without(folder: Path, names: list[str], home: Path) -> list[str]:
    nearby = {path for place in (folder, home) if place.is_dir() for path in place.iterdir()}
    candidates = nearby | {folder / name for name in names if name.lower().endswith(_YAML)}
    hidden = {path for file in candidates if file.suffix.lower() in _YAML for path in _spec_and_its_files(file)}
    folders = {parent for inner in {Path(name).parent for name in names} for parent in (inner, *inner.parents)}
    workings = tuple(f"{inner}/" for inner in folders if inner.name and is_workings(folder / inner))
    return [name for name in names if not name.startswith(workings) and not _private(folder, name, hidden)]


def _private(folder: Path, name: str, hidden: set[str]) -> bool:
    if name == "package.json":
        return False
    if _NAMES.fullmatch(name.rpartition("/")[2]) or f"{folder}/{name}" in hidden:
        return True
    if name.startswith("records/") and not name.endswith((".js", ".mjs", ".cjs", ".ts")):
        return True
    if name.lower().endswith(_REPORTS):
        return bool(_REPORT.match(_text(folder / name, 512)))
    return name.lower().endswith(_TABLES) and _holds_answers(folder / name)


def _text(file: Path, size: int = -1) -> str:
    """Enough for finding ASCII words, also in UTF-16."""
    with file.open("rb") as stream:
        return stream.read(size).replace(b"\0", b"").decode(errors="ignore").lstrip("\ufeff")


def _spec_and_its_files(file: Path) -> Iterator[str]:
    if file.is_file() and os.access(file, os.R_OK) and _SPEC.search(text := _text(file)):
        yield str(file)
        for value in _NAMED.findall(text):
            yield os.path.realpath(file.parent / value.strip().strip("\"'"))


def _holds_answers(file: Path) -> bool:
    lines = [line for line in _text(file, _HEAD).lower().splitlines() if line.strip()][:5]
    fields = [{field.strip() for field in re.split(r"""[,;\t|"':{}]""", line)} for line in lines]
    return any(columns <= found for columns in _COLUMNS for found in fields)
