"""What an audit found. This is also the shape of `audit --json`."""

from typing import Literal

from pydantic import computed_field

from dsheval.errors import Exit
from dsheval.records.base import Record
from dsheval.sources.inspect import Peer, Rows
from dsheval.text import printable


class Component(Record):
    name: str
    version: str
    digest: str
    """Of its download or, for a folder, of its files."""
    licence: str = ""
    ecosystem: Literal["npm", "PyPI", "conda"] | None = None
    """The registry that it came from, if any."""
    source: str = ""
    needs: tuple[str, ...] = ()
    diffs: tuple[str, ...] = ()
    scripts: dict[str, str] = {}
    on_scripts: Literal["allowed", "skipped", "not allowed"] = "not allowed"
    native: tuple[str, ...] = ()
    vulnerabilities: tuple[str, ...] | None = None
    """None unless OSV was asked about it and answered."""

    @property
    def id(self) -> str:
        return f"{self.name}@{self.version}"


class Bundle(Record):
    """A package, or a Patch of the plugin's spec, that DSH's rows are changed by."""

    name: str
    rows: Rows = Rows()
    peers: dict[str, tuple[Peer, ...]] = {}
    """By Host."""


class Contact(Record):
    host: str
    port: int
    requests: int
    refused: str
    """Why; empty if they were let through."""


class Conduct(Record):
    """What happened under a plugin in a Run's newest batch."""

    run: str
    batch: int
    current: bool
    """It was recorded with the plugin as it is now."""
    segments: int
    hosts: tuple[Contact, ...]
    model_calls: int
    """Its own: outside every session, or in sessions that were started during a trial."""
    model_tokens: int
    failed_calls: int
    written: tuple[str, ...]
    tools: tuple[str, ...]


class Finding(Record):
    """One source."""

    role: str
    name: str
    version: str = ""
    digest: str = ""
    licence: str = ""
    cached: bool = False
    problems: tuple[str, ...] = ()
    """How it differs from the lock."""
    fault: str = ""
    """Why it could not be inspected."""
    packages: tuple[Component, ...] = ()
    bundles: tuple[Bundle, ...] = ()
    required_env: tuple[str, ...] = ()
    network: tuple[str, ...] = ()
    observed: tuple[Conduct, ...] = ()


class Report(Record):
    format: int = 1
    spec: str
    lock: str
    sources: tuple[Finding, ...]
    unused: tuple[str, ...] = ()
    """The keys of lock entries that this spec does not use. Another spec in the folder may."""
    osv: str = "not checked"
    """`checked`, or `not checked` and why."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        return self.exit_code == Exit.DONE

    @property
    def exit_code(self) -> Exit:
        if any(source.fault for source in self.sources):
            return Exit.UNDONE
        return Exit.FAILED if any(source.problems for source in self.sources) else Exit.DONE

    @property
    def complaints(self) -> list[str]:
        return [
            printable(f"{source.role} {source.name}: {text}")
            for source in self.sources
            for text in filter(None, (*source.problems, source.fault))
        ]
