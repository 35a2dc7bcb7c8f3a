"""An audit, for the terminal."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from dsheval.audit.findings import Bundle, Conduct, Finding, Report
from dsheval.sources import digests
from dsheval.text import one_line

_LISTED = 20


def render(report: Report) -> RenderableType:
    parts: list[RenderableType] = [
        _table(("Source", "Role", "Version", "Digest", "Licence", "Packages", "State"), map(_summary, report.sources))
    ]
    for source in report.sources:
        if source.role == "plugin" and source.packages:
            parts += [Text(one_line(f"{source.name} {source.version}"), "bold"), _tree(source), _facts(source), Text()]
    parts += map(Text, _closing(report))
    parts += [Text(line, "red") for line in report.complaints]
    parts.append(Text("Everything matches the lock.", "green") if report.ok else Text("The audit failed.", "bold red"))
    return Group(*parts)


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> Table:
    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(one_line(cell)) for cell in row))
    return table


def _summary(source: Finding) -> tuple[str, ...]:
    state = "MISMATCH" if source.problems else "not inspected" if source.fault else "verified"
    state = "locked, not installed" if state == "verified" and not source.cached else state
    licence = source.licence or ("various" if source.role in ("root", "tool") else "none stated")
    return source.name, source.role, source.version, source.digest[:12], licence, str(len(source.packages)), state


def _tree(source: Finding) -> Table:
    rows = []
    for package in source.packages:
        algorithm, value = digests.split(package.digest)
        rows.append((package.name, package.version, package.licence or "none stated", f"{algorithm}:{value[:12]}"))
    return _table(("Package", "Version", "Licence", "Digest"), rows)


def _facts(source: Finding) -> Table:
    table = Table.grid(Column(style="bold", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for heading, lines in _listed(source):
        more = [f"and {len(lines) - _LISTED} more; --json lists them all"] if len(lines) > _LISTED else []
        table.add_row(heading, Text("\n".join([*(one_line(line, 400) for line in lines[:_LISTED]), *more]) or "none"))
    return table


def _listed(source: Finding) -> Iterator[tuple[str, list[str]]]:
    packages = source.packages
    yield "Receives", list(source.required_env)
    yield "May reach", list(source.network)
    if diffs := [f"{package.name}: {diff}" for package in packages for diff in package.diffs]:
        yield "Diffs", diffs
    if source.bundles:
        yield (
            "Install scripts",
            [f"{p.id} {event} ({p.on_scripts}): {command}" for p in packages for event, command in p.scripts.items()],
        )
        yield "Native binaries", [f"{package.name}/{name}" for package in packages for name in package.native]
        yield from _rows(source.bundles)
    else:
        yield "Contents", ["not inspected"]
    if not source.observed:
        yield "Observed", ["no records; apply the Run to see what it does"]
    for conduct in source.observed:
        yield from _observed(conduct)


def _rows(bundles: tuple[Bundle, ...]) -> Iterator[tuple[str, list[str]]]:
    def by(bundle: Bundle) -> str:
        return f", by {bundle.name}" if len(bundles) > 1 else ""

    if problems := [f"{bundle.name}: {bundle.rows.problem}" for bundle in bundles if bundle.rows.problem]:
        yield "NOT READ", problems
    yield "!!js values", [f"{found.at}{by(b)}: {found.code}" for b in bundles for found in b.rows.expressions]
    for heading, action in (("Rows added", "inserts"), ("Rows changed", "changes"), ("Rows disabled", "disables")):
        yield heading, [f"{c.id} ({c.detail}){by(b)}" for b in bundles for c in b.rows.changes if c.action == action]
    verdicts = {True: "admits {}", False: "DOES NOT ADMIT {}", None: "not versioned with DSH"}
    peers = [
        f"{peer.name} {peer.range}: {verdicts[peer.admits].format(host)}{by(bundle)}"
        for bundle in bundles
        for host, found in bundle.peers.items()
        for peer in found
    ]
    yield "Peer ranges", list(dict.fromkeys(peers))


def _observed(conduct: Conduct) -> Iterator[tuple[str, list[str]]]:
    earlier = "" if conduct.current else ", with other files than it has now"
    yield "Observed", [f"in batch {conduct.batch} of {conduct.run}, over {conduct.segments} boots of DSH{earlier}"]
    yield (
        "  Hosts tried",
        [
            f"{c.host}:{c.port} x{c.requests}, {f'refused ({c.refused})' if c.refused else 'allowed'}"
            for c in conduct.hosts
        ],
    )
    calls = (
        f"{conduct.model_calls}, using {conduct.model_tokens:,} tokens; {conduct.failed_calls} failed or were refused"
    )
    yield "  Own model calls", [calls] if conduct.model_calls else []
    yield "  Files written", list(conduct.written)


def _closing(report: Report) -> Iterator[str]:
    for key in report.unused:
        yield one_line(f"In the lock but not in this spec: {key}", 400)
    packages = {(p.id, p.ecosystem): p for source in report.sources for p in source.packages}.values()
    if report.osv != "checked":
        yield f"Vulnerabilities: {report.osv}" + ("; --osv asks OSV." if report.osv == "not checked" else ".")
        return
    asked = [package for package in packages if package.vulnerabilities is not None]
    found = [package for package in asked if package.vulnerabilities]
    yield (
        f"Vulnerabilities: OSV knows of some in {len(found)} of {len(asked)} npm and PyPI packages. "
        f"The other {len(packages) - len(asked)} packages were not checked."
    )
    for package in found:
        yield one_line(f"  {package.id}: {', '.join(package.vulnerabilities or ())}", 2000)
