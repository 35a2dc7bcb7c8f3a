"""The kinds of document."""

from functools import cache
from pathlib import Path
from pkgutil import resolve_name

from dsheval.paths import SPECS
from dsheval.spec.base import Document

KINDS = {
    "Benchmark": "dsheval.spec.benchmark",
    "Plugin": "dsheval.spec.plugin",
    "Patch": "dsheval.spec.plugin",
    "Model": "dsheval.spec.model",
    "Host": "dsheval.spec.plugin",
    "Run": "dsheval.spec.run",
    "Watch": "dsheval.spec.watch",
    "Conformance": "dsheval.spec.conformance",
}


def kind_named(kind: str) -> type[Document]:
    cls: type[Document] = resolve_name(f"{KINDS[kind]}:{kind}")
    return cls


@cache
def shipped_files(kind: str) -> dict[str, Path]:
    """The shipped specs of a kind, by name. Each is in a file of its own name."""
    folder = SPECS / (kind.lower() + ("es" if kind.endswith("ch") else "s"))
    return {file.stem: file for file in sorted(folder.glob("*.yaml"))}
