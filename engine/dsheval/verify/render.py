"""A verification for people and for CI: the terminal, Markdown, HTML, JSON and JUnit."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dsheval.report.escape import markdown, markdown_table
from dsheval.report.junit import Case, State, junit_xml
from dsheval.text import printable
from dsheval.verify.findings import Finding, counted
from dsheval.verify.verdict import HostResult, Verification

if TYPE_CHECKING:
    from rich.console import RenderableType

_TONES = {"PASS": "passed", "FAIL": "failed", "INFRA_ERROR": "error", "NOT_RUN": "skipped"}
_COLOURS = {"passed": "green", "failed": "bold red", "error": "magenta", "skipped": "dim", "warn": "yellow"}
_STATES: dict[str, State] = {"PASS": "passed", "FAIL": "failed", "INFRA_ERROR": "error"}


def tone(status: str) -> str:
    return _TONES.get(status, "warn")


def title(result: Verification) -> str:
    release = result.release
    return f"{release.name}@{release.version}" if release.name else release.source


def facts(result: Verification) -> dict[str, str]:
    release = result.release
    found = {
        "source": release.source,
        "tarball": f"{counted(release.files, 'file')}, {counted(release.size, 'byte')}",
        "SHA-256": release.sha256,
        **({"frozen as": result.frozen} if result.frozen else {}),
    }
    return found | result.environment | {"steps": "{ran} ran, {reused} reused from the records".format(**result.steps)}


def notes(found: Finding) -> list[str]:
    return [found.summary, *found.details, *(f"Warning: {warning}" for warning in found.warnings)]


def host_notes(host: HostResult) -> Iterator[str]:
    if not host.declared:
        yield f"DSH {host.version} is outside its declared range."
    yield from host.observed
    if names := host.tool_names():
        yield f"{counted(len(names), 'tool')}: {', '.join(names)}"


def shown(result: Verification) -> list[Finding]:
    """Checks that were not run are told of once, among what is not proven."""
    return [found for found in result.checks if found.status != "NOT_RUN"]


def terminal(result: Verification) -> "RenderableType":
    from rich.console import Group
    from rich.table import Table
    from rich.text import Text

    def table(heading: str, rows: list[tuple[str | Text, ...]]) -> Group:
        grid = Table.grid(padding=(0, 2))
        for _ in rows[0] if rows else ():
            grid.add_column(overflow="fold", no_wrap=len(grid.columns) < len(rows[0]) - 1)
        for row in rows:
            grid.add_row(*(Text(printable(cell)) if isinstance(cell, str) else cell for cell in row))
        return Group(Text(printable(heading), "bold"), grid, "")

    def status(word: str) -> Text:
        return Text(word, _COLOURS[tone(word)])

    layers = Text(", ").join(Text.assemble(f"{layer} ", status(word)) for layer, word in result.layers.items())
    return Group(
        table(title(result), list(facts(result).items())),
        table("Checks", [(status(f.status), f.check, f.host or "", "\n".join(notes(f))) for f in shown(result)]),
        table("Hosts", [(host.name, host.depth, "\n".join(host_notes(host))) for host in result.hosts]),
        table("Not proven", [("-", line) for line in result.not_proven]),
        layers,
        Text.assemble(("Verdict: ", "bold"), status(result.verdict)),
    )


def as_markdown(result: Verification) -> str:
    checks = [(f.status, f.layer, f.check, f.host or "", " · ".join(notes(f))) for f in shown(result)]
    hosts = [(host.name, host.version, host.depth, " · ".join(host_notes(host))) for host in result.hosts]
    parts = [
        f"# {markdown(title(result))}: {result.verdict}",
        markdown_table(list(result.layers), [list(result.layers.values())]),
        "\n".join(f"- {key}: {markdown(value)}" for key, value in facts(result).items()),
        "## Checks",
        markdown_table(("Status", "Layer", "Check", "Host", "Evidence"), checks),
        "## Hosts",
        markdown_table(("Host", "DSH", "Depth", "Seen"), hosts),
        *([markdown_table(("Range", *(h.version for h in result.hosts)), rows)] if (rows := matrix(result)) else ()),
        "## Not proven",
        "\n".join(f"- {markdown(line)}" for line in result.not_proven),
    ]
    return "\n\n".join(parts) + "\n"


def matrix(result: Verification) -> list[list[str]]:
    ranges = result.hosts[0].ranges if result.hosts else {}
    return [[name, *("admits" if host.ranges[name] else "outside" for host in result.hosts)] for name in ranges]


def as_html(result: Verification) -> str:
    from dsheval.report.page import render_page

    parts = {"title": title(result), "facts": facts(result), "checks": shown(result), "matrix": matrix(result)}
    page = Path(__file__).with_name("verification.html")
    return render_page(page, scripts=(), linked=False, result=result, tone=tone, host_notes=host_notes, **parts)


def as_junit(result: Verification) -> str:
    """Only a check of the plugin itself is a failure there, as it is for the exit code."""
    suites: dict[str, list[Case]] = {}
    for found in result.checks:
        state = _STATES.get(found.status, "skipped")
        state = "skipped" if state == "failed" and found.layer == "agent trial" else state
        name = f"{found.check} on {found.host}" if found.host else found.check
        suites.setdefault(found.layer, []).append(Case(name, state, found.summary, "\n".join(notes(found))))
    suites["not proven"] = [Case(line, "skipped", "not proven") for line in result.not_proven]
    return junit_xml(f"{title(result)}: {result.verdict}", suites)


def as_json(result: Verification) -> str:
    return json.dumps(result.model_dump(mode="json")) + "\n"


FORMATS: dict[str, Callable[[Verification], str]] = {
    "md": as_markdown,
    "html": as_html,
    "json": as_json,
    "junit": as_junit,
}
